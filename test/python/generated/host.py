"""What the generator and the judge need to know of the Triton that compiles."""

import dataclasses
import functools
import inspect
from typing import NamedTuple

import support
from triton_hcu_fix import sim


class Host(NamedTuple):
    #: The backend's name.
    name: str = "amd"
    #: What it compiles for in place of gfx90a, and of gfx942.
    chips: tuple = ("gfx90a", "gfx942")
    #: What its language has not got. A kernel that the front end refuses is CPU time lost.
    lacks: frozenset = frozenset({"extract_tile"})
    #: The fields of its options.
    options: frozenset = frozenset()


@functools.cache
def installed():
    import triton
    import triton.language as tl

    target = sim.device().target
    made = triton.compiler.make_backend(target)
    name = next(name for name, each in triton.backends.backends.items() if isinstance(made, each.compiler))
    hints = inspect.signature(tl.range.__init__).parameters
    has = {
        "gather": hasattr(tl, "gather"),
        "memrealtime": target.backend == "hip" and hasattr(getattr(tl.extra, "hip", None), "memrealtime"),
        "flatten": "flatten" in hints,
        "loop_unroll_factor": "loop_unroll_factor" in hints,
        "extract_tile": target.backend == "hip" and hasattr(triton._C.libtriton, "tle"),
    }
    return Host(
        name,
        tuple(support.ARCHS) if target.backend == "hip" else ("gfx90a", "gfx90a"),
        frozenset(what for what, is_there in has.items() if not is_there),
        frozenset(field.name for field in dataclasses.fields(made.parse_options({}))),
    )

"""Instructions and barriers in one trip of a loop, counted in the gfx90a assembly at 4 warps."""

import numpy as np
import support
from published.machine_code import looping

from . import tables
from .builds import BUILDS

#: Each row's kernel in `kernels.py`, and its WAY.
WAITS = {
    "read, then loop on atomic_add(p, 0)": ("wait", "read, then loop"),
    'while atomic_add(p, 0, sem="acquire") < n': ("wait", "acquire"),
    "while atomic_cas(p, 0, 1) == 1": ("take_lock", None),
    "while load(p, volatile=True) < n": ("wait", "volatile load"),
    "the vector workaround": ("wait", "vector workaround"),
    "rewritten to tl.atomic_poll": ("wait", "tl.atomic_poll"),
}
WORK = {
    "work queue, a scalar an item": ("scalar_queue", None),
    "work queue, a tile an item": ("tile_queue", None),
    "a tile updated between polls": ("work_while_waiting", None),
    "a ticket drawn in a for loop": ("tickets", None),
}
REDUCING = {
    "work queue, a reduction an item": ("reducing_queue", None),
    "the same reduction with no queue": ("reducing_loop", None),
}


def count():
    """For each row that this Triton can compile: its instructions and barriers, and whether it hangs."""
    import triton.language as tl

    from . import kernels

    counts = {}
    for row, (name, way) in (WAITS | WORK | REDUCING).items():
        if way != "tl.atomic_poll" or hasattr(tl, "atomic_poll"):
            kernel = getattr(kernels, name)
            compiled = support.compile_kernel(kernel, _arguments(kernel, way), num_warps=4)
            trip = looping(compiled.asm["amdgcn"])
            hangs = row in WAITS and _hangs(kernel, way)
            counts[row] = {"instructions": len(trip), "barriers": trip.count("s_barrier"), "hangs": hangs}
    return counts


def _arguments(kernel, way):
    known = {"counter": np.zeros(1, np.int32), "out": np.zeros(4, np.int32), "n": 4, "WAY": way}
    return {name: known[name] for name in kernel.arg_names}


def _hangs(kernel, way):
    from triton_hcu_fix import sim

    for seed in range(16):
        try:
            with sim.device("gfx90a", seed=seed):
                kernel[(4,)](**_arguments(kernel, way), num_warps=4)
        except sim.DeadlockError:
            return True
    return False


def measure():
    return {build.name: build.run(count) for build in BUILDS}


def cell(counts):
    if counts is None:
        return "none"
    return f"{counts['instructions']} / {counts['barriers']}" + ", hangs" * counts["hangs"]


def report():
    results = measure()
    for title, rows in (("a pure wait", WAITS), ("a loop that does real work", WORK | REDUCING)):
        tables.show(
            f"Instructions / barriers in one trip of {title} (counts: gfx90a, 4 warps)",
            ["Source", *results],
            [
                [f"`{row}`" if "(" in row else row, *(cell(each.get(row)) for each in results.values())]
                for row in rows
            ],
        )
    return results

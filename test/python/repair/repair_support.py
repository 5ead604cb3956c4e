"""Running a kernel over schedules, and reading its IR and assembly."""

import re

import numpy as np
import pytest
import triton
from published.machine_code import looping
from support import ARCHS, chip, launch, load_case, stock
from triton_hcu_fix import sim
from triton_hcu_fix._hosts import features
from triton_hcu_fix.sim.internal import Judge

#: 3.8 stopped merging blocks, and 3.9 mended more, so tests that show stock failing depend on this.
TRITON = tuple(int(part) for part in triton.__version__.split(".")[:2])
BACKEND = "hcu" if "hcu" in triton.backends.backends else "amd"
#: Hygon's 3.0 has no matrix instruction for gfx942, and aborts on a `tl.dot`.
DOT_ARCHS = [arch for arch in ARCHS if (BACKEND, arch) != ("hcu", "gfx942")]
BYPASS = dict.fromkeys(("gfx90a", *ARCHS), "glc") | {"gfx942": "sc0 sc1"}


def since(version, lack):
    return pytest.mark.skipif(
        version > TRITON, reason=f"Triton before {version[0]}.{version[1]} has no {lack}"
    )


NEEDS_CV = pytest.mark.skipif(
    not features.has_cv_modifier(), reason="this Triton has no .cv, and no wide volatile load"
)
NEEDS_BUFFER_ATOMICS = since((3, 5), "knob for buffer atomics")


def outcomes(
    kernel, make_arguments, check, grid, arch="gfx90a", schedules=24, until=None, races=False, **options
):
    """The set of what the schedules gave. Odd seeds start with noise in LDS and registers."""
    arch, seen = chip(arch), set()
    for seed in range(schedules):
        arguments = make_arguments()
        try:
            with Judge(
                arch, seed=seed, noise=seed % 2 == 1, step_limit=2_000_000, progress=False, races=races
            ) as device:
                launch(device, kernel, grid, arguments, **options)
            check(arguments)
            seen.add("ok")
        except sim.RaceError:
            seen.add("race")
        except sim.DeadlockError:
            seen.add("deadlock")
        except sim.StepLimitError:
            seen.add("timeout")
        except AssertionError:
            seen.add("wrong")
        if until and seen & until:
            break
    return seen


def case_outcomes(name, arch="gfx90a", **options):
    case = load_case(name)
    options.setdefault("num_warps", case.NUM_WARPS)
    return outcomes(case.KERNEL, case.args, case.check, case.GRID, arch, **options)


def zeros(count=1, dtype=np.int32):
    return np.zeros(count, dtype)


def instructions(compiled, pattern=""):
    lines = (line.split(";")[0].strip() for line in compiled.asm["amdgcn"].splitlines() if line[:1] == "\t")
    return [line for line in lines if line and line[0] != "." and re.search(pattern, line)]


def in_loops(compiled, pattern=""):
    return [line for line in looping(compiled.asm["amdgcn"]) if re.search(pattern, line)]


def barriers(compiled):
    return len(instructions(compiled, "^s_barrier"))


def repairs(compiled):
    return compiled.metadata.hcu_fix["repairs"]


FAILS = {"wrong", "deadlock", "timeout", "race"}


def right_only_once_repaired(kernel, arguments, check, grid, arch="gfx90a", races=True, **options):
    assert outcomes(kernel, arguments, check, grid, arch, races=races, **options) == {"ok"}
    if TRITON == (3, 6):
        with stock():
            assert outcomes(kernel, arguments, check, grid, arch, 200, FAILS, races, **options) & FAILS

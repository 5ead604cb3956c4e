"""Removes each wait, write-back, invalidate and barrier of a right kernel's assembly in turn.

A removal is caught on one seed, or it is redundant. That is shown without race detection: with all such
removals made at once, the kernel still gives right values on every one of many hostile schedules.
"""

import functools
import re

import numpy as np
import pytest
import support
from executor_support import launch
from triton_hcu_fix import _executor

ORDERING = re.compile(r"s_waitcnt|s_barrier|s_dcache_inv|buffer_(wbl2|inv|wbinvl1)")
CASES = ["cas_mutex_tile_update", "ordered_release_covers_all_warps", "producer_consumer_payload"]
CASES += [pytest.param(name, marks=pytest.mark.full) for name in support.CORRECT_CASES if name not in CASES]


@functools.cache
def compiled(name, arch):
    return support.compile_case(name, arch)


def outcome(name, arch, lines, **options):
    case, kernel = support.load_case(name), compiled(name, arch)
    arguments = case.args()
    values = [value for key, value in arguments.items() if kernel.src.signature[key] != "constexpr"]
    program = _executor.Program("\n".join(lines))
    grid, lds = (*case.GRID, 1, 1)[:3], kernel.metadata.shared
    result = launch(program, values, grid, lds, step_limit=5_000_000, strict_release=True, **options)
    if result.outcome != "ok":
        return result.race.gap if result.race else result.outcome
    try:
        case.check(arguments)
    except AssertionError:
        return "wrong"
    return "ok"


@functools.cache
def pared(name, arch):
    """The assembly with every removal made that is not caught, and how each of the others is caught."""
    # A wait on two counters is two things to remove.
    text = re.sub(r"(s_waitcnt \S+) (\w+cnt)", r"\1\ns_waitcnt \2", compiled(name, arch).asm["amdgcn"])
    lines, caught = text.splitlines(), []
    assert outcome(name, arch, lines, races=True) == "ok"
    for index, line in enumerate(lines):
        if ORDERING.match(line.strip()):
            lines[index] = ""
            if (verdict := outcome(name, arch, lines, races=True)) != "ok":
                lines[index] = line
                caught.append((line.split()[0], verdict))
    return lines, caught


@pytest.mark.parametrize("arch", support.ARCHS)
@pytest.mark.parametrize("name", CASES)
def test_what_one_seed_does_not_catch_is_redundant(name, arch):
    if not all(
        isinstance(value, (np.ndarray, int, float)) for value in support.load_case(name).args().values()
    ):
        pytest.skip("the core's tests launch only with arrays and numbers")
    lines, _ = pared(name, arch)
    assert {outcome(name, arch, lines, seed=seed, noise=True) for seed in range(64)} == {"ok"}


@pytest.mark.parametrize("arch", support.ARCHS)
def test_every_link_of_a_hand_over_is_caught_as_a_race(arch):
    _, caught = pared("ordered_release_covers_all_warps", arch)
    assert {("s_waitcnt", "release"), ("s_barrier", "barrier before release")} <= set(caught)
    assert ("s_barrier", "barrier after acquire") in caught or ("s_barrier", "everything") in caught
    assert ("buffer_inv" if arch == "gfx942" else "buffer_wbinvl1_vol", "acquire") in caught
    assert (("buffer_wbl2", "write-back") in caught) == (arch == "gfx942")

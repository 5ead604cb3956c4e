"""Takes one thing out of a correct kernel's real assembly, and sees the executor catch it."""

import functools
import re

import numpy as np
import pytest
import support
import triton
import triton.language as tl
from executor_support import launch
from triton_hcu_fix import _executor

PROGRAMS, BLOCK, ROUNDS = 3, 256, 2


@triton.jit
def pass_tiles_round(tiles, arrivals, out, rounds, BLOCK: tl.constexpr):
    """Each round, every program writes its tile, meets the others, and reads its neighbour's backwards."""
    me, programs, lane = tl.program_id(0), tl.num_programs(0), tl.arange(0, BLOCK)
    total = tl.zeros([BLOCK], tl.int32)
    for turn in range(2 * rounds):
        if turn % 2 == 0:
            tl.store(tiles + me * BLOCK + lane, turn + 1)
        else:
            total += tl.load(tiles + (me + 1) % programs * BLOCK + BLOCK - 1 - lane)
        tl.debug_barrier()
        tl.atomic_add(arrivals + turn * 32, 1, sem="release")
        while tl.load(arrivals + turn * 32, volatile=True) < programs:
            pass
        tl.atomic_or(arrivals + turn * 32 + 1, 1, sem="acquire")
        tl.debug_barrier()
    tl.store(out + me * BLOCK + lane, total)


def arguments():
    arrays = (np.zeros(size, np.int32) for size in (PROGRAMS * BLOCK, 64 * ROUNDS, PROGRAMS * BLOCK))
    return dict(zip(pass_tiles_round.arg_names, (*arrays, ROUNDS, BLOCK), strict=True))


@functools.cache
def compiled(arch):
    return support.compile_kernel(pass_tiles_round, arguments(), arch)


def verdicts(arch, assembly):
    program, found = _executor.Program(assembly), set()
    for seed in range(64):
        values = arguments()
        result = launch(
            program, list(values.values())[:-1], PROGRAMS, compiled(arch).metadata.shared, seed=seed
        )
        is_right = (values["out"] == ROUNDS**2).all()
        found.add("wrong" if result.outcome == "ok" and not is_right else result.outcome)
    return found


@pytest.mark.parametrize("arch", support.ARCHS)
def test_the_kernel_is_right_as_compiled(arch):
    assert verdicts(arch, compiled(arch).asm["amdgcn"]) == {"ok"}


#: Matches a wait in the block that holds the release.
RELEASE_WAIT = r"s_waitcnt vmcnt\(0\).*(?=(\n(?!\.LBB).*)*?\n.*_atomic_add)"


@pytest.mark.parametrize(
    ("arch", "pattern", "replacement", "verdict"),
    [
        ("gfx90a", r"(_load_dword .*) glc", r"\1", "deadlock"),
        ("gfx942", r"(_load_dword .*) sc0 sc1", r"\1", "deadlock"),
        ("gfx90a", "buffer_wbinvl1_vol", "", "wrong"),
        ("gfx942", "buffer_inv .*", "", "wrong"),
        ("gfx942", "buffer_wbl2 sc1", "", "wrong"),
        ("gfx90a", RELEASE_WAIT, "s_waitcnt lgkmcnt(0)", "wrong"),
        ("gfx942", RELEASE_WAIT, "s_waitcnt lgkmcnt(0)", "wrong"),
        ("gfx90a", "s_barrier", "", "wrong"),
        ("gfx942", "s_barrier", "", "wrong"),
        ("gfx90a", r"s_waitcnt vmcnt\(0\)", "", "fault"),
        ("gfx942", r"s_waitcnt lgkmcnt\(0\)", "", "fault"),
    ],
)
def test_a_mutation_is_caught(arch, pattern, replacement, verdict):
    mutant, count = re.subn(pattern, replacement, compiled(arch).asm["amdgcn"])
    assert count
    assert verdict in verdicts(arch, mutant)


def test_stock_releases_before_its_other_warps_have_stored():
    case = support.load_case("ordered_release_covers_all_warps")
    with support.stock():
        kernel = support.compile_case("ordered_release_covers_all_warps")
    program = _executor.Program(kernel.asm["amdgcn"])
    with pytest.raises(AssertionError):
        for seed in range(8):
            values = case.args()
            launch(program, list(values.values())[:3], case.GRID[0], kernel.metadata.shared, seed=seed)
            case.check(values)

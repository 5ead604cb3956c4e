"""The fences around a repaired atomic work: a release drains every wave's stores, and an acquire drops
what the cache held.

Each workgroup caches its neighbour's tile while it is still empty, and reads it again once it is filled.
"""

# Triton gives annotations a meaning of its own, so kernels carry none for mypy.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from typing import Any

import numpy as np
import triton
import triton.language as tl

PROGRAMS, BLOCK = 8, 1024


@triton.jit
def meet(arrivals, PATIENCE: tl.constexpr):
    # Explicit, so that this tests the hardware, and holds where the plugin adds no barriers.
    tl.debug_barrier()
    tl.atomic_add(arrivals, 1, sem="release")
    polls = 0
    while (tl.atomic_add(arrivals, 0, sem="acquire") < tl.num_programs(0)) & (polls < PATIENCE):
        polls += 1
    tl.debug_barrier()


@triton.jit
def pass_tiles(arrivals, tiles, before, after, BLOCK: tl.constexpr, PATIENCE: tl.constexpr):
    mine = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    theirs = (mine + BLOCK) % (tl.num_programs(0) * BLOCK)
    tl.store(before + mine, tl.load(tiles + theirs))
    meet(arrivals, PATIENCE)
    tl.store(tiles + mine, mine + 1)
    meet(arrivals + 1, PATIENCE)
    tl.store(after + mine, tl.load(tiles + theirs))


KERNEL = pass_tiles
GRID = (PROGRAMS,)
NUM_WARPS = 4
EXPECTED = np.roll(np.arange(PROGRAMS * BLOCK) + 1, -BLOCK)


def args() -> dict[str, Any]:
    tiles = {name: np.zeros(PROGRAMS * BLOCK, np.int32) for name in ("tiles", "before", "after")}
    return {"arrivals": np.zeros(2, np.int32), **tiles, "BLOCK": BLOCK, "PATIENCE": 1 << 20}


def describe(a: dict[str, Any]) -> str:
    return f"{(a['after'] != EXPECTED).sum()} of {EXPECTED.size} words stale"


def check(a: dict[str, Any]) -> None:
    assert not a["before"].any()
    assert (a["after"] == EXPECTED).all()

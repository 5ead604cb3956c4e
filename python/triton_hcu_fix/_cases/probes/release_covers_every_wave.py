"""Once each wave has waited for its own stores and atomics, one wave's release publishes them all. The
barrier between the two need not wait for memory.

In each round every wave scatters writes over many lines, and the neighbour reads them at once.
"""

# Triton gives annotations a meaning of its own, so kernels carry none for mypy.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from typing import Any

import numpy as np
import triton
import triton.language as tl

PROGRAMS, ROUNDS, BLOCK, STRIDE = 4, 8, 256, 32


@triton.jit
def scatter_and_release(
    ready, stored, added, missed, rounds, BLOCK: tl.constexpr, STRIDE: tl.constexpr, PATIENCE: tl.constexpr
):
    me, programs = tl.program_id(0), tl.num_programs(0)
    lane = tl.arange(0, BLOCK)
    misses = tl.zeros([BLOCK], tl.int32)
    for turn in range(rounds):
        mine, theirs = turn * programs + me, turn * programs + (me + 1) % programs
        tl.store(stored + (mine * BLOCK + lane) * STRIDE, 1)
        tl.atomic_add(added + (mine * BLOCK + lane) * STRIDE, 1, sem="relaxed")
        # Explicit, so that this tests the hardware, and holds where the plugin adds no barriers.
        tl.debug_barrier()
        tl.atomic_xchg(ready + mine, 1, sem="release")
        polls = 0
        while (tl.atomic_add(ready + theirs, 0, sem="acquire") == 0) & (polls < PATIENCE):
            polls += 1
        tl.debug_barrier()
        cells = (theirs * BLOCK + BLOCK - 1 - lane) * STRIDE
        misses += 2 - tl.load(stored + cells) - tl.load(added + cells)
    tl.store(missed + me * BLOCK + lane, misses)


KERNEL = scatter_and_release
GRID = (PROGRAMS,)
NUM_WARPS = 4


def args() -> dict[str, Any]:
    cells = {name: np.zeros(ROUNDS * PROGRAMS * BLOCK * STRIDE, np.int32) for name in ("stored", "added")}
    return {
        "ready": np.zeros(ROUNDS * PROGRAMS, np.int32),
        **cells,
        "missed": np.full(PROGRAMS * BLOCK, -1, np.int32),
        "rounds": ROUNDS,
        "BLOCK": BLOCK,
        "STRIDE": STRIDE,
        "PATIENCE": 1 << 20,
    }


def describe(a: dict[str, Any]) -> str:
    return f"{a['missed'].sum()} of {2 * ROUNDS * PROGRAMS * BLOCK} writes late"


def check(a: dict[str, Any]) -> None:
    assert not a["missed"].any()

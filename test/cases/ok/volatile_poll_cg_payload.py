"""Rounds of a grid barrier with a volatile poll, and then a `.cg` load of the neighbour's tile."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(tiles, arrived, out, n, rounds, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    lane = tl.arange(0, BLOCK)
    total = tl.zeros([BLOCK], tl.int32)
    for r in range(rounds):
        tl.store(tiles + (r % 2 * n + pid) * BLOCK + lane, r * 100 + pid + lane)
        tl.debug_barrier()
        tl.atomic_add(arrived, 1, sem="release")
        while tl.load(arrived, volatile=True) < (r + 1) * n:
            pass
        tl.debug_barrier()
        total += tl.load(tiles + (r % 2 * n + (pid + 1) % n) * BLOCK + lane, cache_modifier=".cg")
    tl.store(out + pid * BLOCK + lane, total)


KERNEL, GRID, NUM_WARPS = kernel, (4,), 4


def args():
    return {
        "tiles": np.zeros(2048, np.int32),
        "arrived": np.zeros(1, np.int32),
        "out": np.zeros((4, 256), np.int32),
        "n": 4,
        "rounds": 4,
        "BLOCK": 256,
    }


def check(a):
    want = sum(r * 100 + (np.arange(1, 5) % 4)[:, None] + np.arange(256) for r in range(4))
    assert (a["out"] == want).all(), f"out[0, 0] is {a['out'][0, 0]}, not {want[0, 0]}"

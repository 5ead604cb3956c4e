"""Programs append a tile to a list under a lock. `len_in` and `len_out` are the same tensor."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(lock, len_in, len_out, x, out, BLOCK: tl.constexpr):
    lane = tl.arange(0, BLOCK)
    tile = tl.load(x + tl.program_id(0) * BLOCK + lane)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    at = tl.load(len_in)
    tl.store(out + at * BLOCK + lane, tile)
    tl.store(len_out, at + 1)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


KERNEL, GRID, NUM_WARPS = kernel, (8,), 4


def args():
    length = np.zeros(1, np.int32)
    return {
        "lock": np.zeros(1, np.int32),
        "len_in": length,
        "len_out": length,
        "x": np.repeat(np.arange(1, 9, dtype=np.int32), 256),
        "out": np.zeros((9, 256), np.int32),
        "BLOCK": 256,
    }


def check(a):
    rows = a["out"][:8]
    assert (rows == rows[:, :1]).all() and sorted(rows[:, 0]) == list(range(1, 9))

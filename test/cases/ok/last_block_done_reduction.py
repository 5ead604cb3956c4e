"""Each workgroup stores a partial sum; the one that finishes last adds them up and resets the counter. No
spinning."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(x, partial, done, total, finishers, N: tl.constexpr, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    tl.store(partial + pid, tl.sum(tl.load(x + pid * BLOCK + tl.arange(0, BLOCK))))
    tl.debug_barrier()
    if tl.atomic_add(done, 1, sem="acq_rel") == N - 1:
        tl.store(total, tl.sum(tl.load(partial + tl.arange(0, N))))
        tl.atomic_add(finishers, 1, sem="relaxed")
        tl.atomic_xchg(done, 0, sem="relaxed")


KERNEL = kernel
GRID = (8,)
NUM_WARPS = 4


def args():
    return {
        "x": np.arange(2048, dtype=np.float32),
        "partial": np.zeros(8, np.float32),
        "done": np.zeros(1, np.int32),
        "total": np.zeros(1, np.float32),
        "finishers": np.zeros(1, np.int32),
        "N": 8,
        "BLOCK": 256,
    }


def check(a):
    assert a["total"][0] == 2047 * 2048 // 2
    assert a["finishers"][0] == 1 and a["done"][0] == 0

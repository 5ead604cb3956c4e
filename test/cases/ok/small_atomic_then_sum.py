"""An atomic on a small tensor whose result is stored, and then a reduction. Both use LDS."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(x, bins, before, out):
    pid, i, j = tl.program_id(0), tl.arange(0, 16), tl.arange(0, 512)
    tl.store(before + pid * 16 + i, tl.atomic_add(bins + pid * 16 + i, 1, sem="relaxed"))
    tl.store(out + pid * 512 + j, tl.sum(tl.load(x + j)))


KERNEL, GRID, NUM_WARPS = kernel, (2,), 4


def args():
    return {
        "x": np.ones(512, np.int32),
        "bins": np.full(32, 100, np.int32),
        "before": np.zeros(32, np.int32),
        "out": np.zeros(1024, np.int32),
    }


def check(a):
    assert (a["before"] == 100).all(), np.unique(a["before"])
    assert (a["out"] == 512).all(), np.unique(a["out"])

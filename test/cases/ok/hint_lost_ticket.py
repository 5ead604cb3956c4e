"""A work queue hands out offsets, with tl.multiple_of on the atomic's result."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(cursor, x, y, N: tl.constexpr):
    start = tl.multiple_of(tl.atomic_add(cursor, N, sem="relaxed"), N)
    offsets = start + tl.arange(0, N)
    tl.store(y + offsets, tl.load(x + offsets) * 2)


KERNEL, GRID, NUM_WARPS = kernel, (4,), 4


def args():
    return {
        "cursor": np.zeros(1, np.int32),
        "x": np.ones(4 * 8192, np.float16),
        "y": np.zeros(4 * 8192, np.float16),
        "N": 8192,
    }


def check(a):
    assert (a["y"] == 2).all()

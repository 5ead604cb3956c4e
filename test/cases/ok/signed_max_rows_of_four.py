"""A scatter maximum of signed rows of four, where lanes run along the slower axis."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(out, idx, x, N: tl.constexpr):
    r = tl.arange(0, N)[:, None]
    c = tl.arange(0, 4)[None, :]
    tl.atomic_max(out + tl.load(idx + r) * 4 + c, tl.load(x + r * 4 + c), sem="relaxed")


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4


def args():
    return dict(
        out=np.full(8, -1000, np.int32),
        idx=np.arange(256, dtype=np.int64) // 128,
        x=(np.arange(1024, dtype=np.int32) * 7 % 101 - 50),
        N=256,
    )


def check(a):
    assert (a["out"] == a["x"].reshape(2, 128, 4).max(1).ravel()).all(), a["out"]

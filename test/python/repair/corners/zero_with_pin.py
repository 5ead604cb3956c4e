"""A float maximum of -0.0, whose calls share a line, beside a load that must be pinned."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def zero_with_pin(x, m, lock, out, n):
    i = tl.arange(0, 64)
    v = tl.load(x + i)
    tl.atomic_xchg(lock, 0)
    unused = tl.load(x + i) + 1  # noqa: F841
    tl.store(out + i, v)
    for k in tl.static_range(2):
        tl.atomic_max(m + k * 64 + i, tl.load(x + 64 + i))


KERNEL, GRID, NUM_WARPS = zero_with_pin, (1,), 4


def args():
    return dict(
        x=-np.zeros(128, np.float32),
        m=np.zeros(128, np.float32) - 1,
        lock=np.zeros(1, np.int32),
        out=np.zeros(64, np.float32),
        n=3,
    )


def check(a):
    assert (a["m"] == 0).all(), a["m"][::64]

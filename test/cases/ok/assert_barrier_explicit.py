"""A tensor device_assert, which holds a barrier, stands under a branch on a volatile flag."""

import numpy as np
import triton
import triton.language as tl


@triton.jit(debug=True)
def kernel(flag, x, out, N: tl.constexpr):
    pid = tl.program_id(0)
    lane = tl.arange(0, N)
    v = tl.load(x + lane)
    if pid == 0:
        tl.atomic_xchg(flag, 1, sem="relaxed")
    if tl.load(flag, volatile=True) == 0:
        tl.device_assert(v > 0, "positive")
    tl.store(out + pid, tl.sum(v))


KERNEL, GRID, NUM_WARPS = kernel, (8,), 4


def args():
    return {
        "flag": np.zeros(1, np.int32),
        "x": np.ones(256, np.int32),
        "out": np.zeros(8, np.int32),
        "N": 256,
    }


def check(a):
    assert (a["out"] == 256).all()

"""A function's LDS lies over its caller's, which a slow wave may still be reading.

Generated for gfx942, the hcu profile and buffer ops on.
"""

import numpy as np
import triton
import triton.language as tl


@triton.jit(noinline=True)
def wait_for(flag):
    seen = tl.max(tl.load(flag + tl.zeros([1], tl.int32), volatile=True))
    while seen == 0:
        seen = tl.max(tl.load(flag + tl.zeros([1], tl.int32), volatile=True))
        tl.debug_barrier()
    return seen


@triton.jit
def kernel(cell, flag, out):
    old = tl.atomic_add(cell, 1, sem="relaxed")
    tl.store(out + tl.arange(0, 256), old + wait_for(flag))


KERNEL = kernel
GRID = (1,)
NUM_WARPS = 4


def args():
    return {"cell": np.array([10], np.int32), "flag": np.ones(1, np.int32), "out": np.zeros(256, np.int32)}


def check(a):
    assert (a["out"] == 11).all()

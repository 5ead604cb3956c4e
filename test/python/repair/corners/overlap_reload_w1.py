"""One wave loads a cell again after it has stored to it through another argument."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def overlap_reload_w1(a, b, lock, out):
    tl.atomic_xchg(lock, 1)
    x = tl.load(b)
    tl.store(a, x + 5)
    y = tl.load(b)
    tl.store(out + tl.arange(0, 256), x * 100 + y)


KERNEL, GRID, NUM_WARPS = overlap_reload_w1, (1,), 1


def args():
    v = np.zeros(4, np.int32) + 1
    return dict(a=v, b=v[:], lock=np.zeros(1, np.int32), out=np.zeros(256, np.int32))


def check(a):
    assert (a["out"] == 106).all(), a["out"][:8]

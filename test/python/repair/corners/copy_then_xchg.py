"""A small tensor is loaded, and then overwritten by an atomic."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def copy_then_xchg(cnt, lock, out):
    i = tl.arange(0, 16)
    old = tl.load(cnt + i)
    tl.atomic_add(cnt + i, i + 1)
    j = tl.arange(0, 64)
    tl.store(out + j[:, None] * 16 + i[None, :], old[None, :] + j[:, None] * 0)
    tl.atomic_xchg(lock, 1)


KERNEL, GRID, NUM_WARPS = copy_then_xchg, (1,), 4


def args():
    return dict(cnt=np.zeros(16, np.int32), lock=np.zeros(1, np.int32), out=np.zeros(1024, np.int32))


def check(a):
    assert (a["out"] == 0).all(), a["out"].max()

"""A noinline wait stands between two scalar atomics, whose branches on the thread id LLVM would join."""

import numpy as np
import triton
import triton.language as tl


@triton.jit(noinline=True)
def wait_for(arrived, n):
    while tl.atomic_add(arrived, 0, sem="acquire", scope="sys") < n:
        pass


@triton.jit
def kernel(arrived, left, n):
    tl.atomic_add(arrived, 1, scope="sys")
    wait_for(arrived, n)
    tl.atomic_add(left, 1, sem="relaxed", scope="sys")


KERNEL, GRID, NUM_WARPS = kernel, (3,), 4


def args():
    return {"arrived": np.zeros(1, np.int32), "left": np.zeros(1, np.int32), "n": 3}


def check(a):
    assert a["left"][0] == 3

"""The poll lives in a noinline function that returns the count it saw; the kernel calls it on two
counters."""

import numpy as np
import triton
import triton.language as tl


@triton.jit(noinline=True)
def wait_for(counter, goal):
    here = tl.atomic_add(counter, 0)
    while here < goal:
        here = tl.atomic_add(counter, 0)
    return here


@triton.jit
def kernel(counters, out, n):
    tl.atomic_add(counters, 1)
    first = wait_for(counters, n)
    tl.atomic_add(counters + 1, first)
    second = wait_for(counters + 1, n * n)
    tl.store(out + tl.program_id(0), first * 100 + second)


KERNEL = kernel
GRID = (3,)
NUM_WARPS = 4


def args():
    return {"counters": np.zeros(2, np.int32), "out": np.zeros(3, np.int32), "n": 3}


def check(a):
    assert a["counters"].tolist() == [3, 9]
    assert (a["out"] == 309).all()

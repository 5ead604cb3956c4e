"""INCORRECT on purpose: spins on a plain load, which a compiler may read just once. The repair makes the
load volatile, and warns."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(counter, seen, n):
    tl.atomic_add(counter, 1)
    here = tl.load(counter)
    while here < n:
        here = tl.load(counter)
    tl.store(seen + tl.program_id(0), here)


KERNEL = kernel
GRID = (4,)
NUM_WARPS = 1


def args():
    return {"counter": np.zeros(1, np.int32), "seen": np.zeros(4, np.int32), "n": 4}


def check(a):
    assert (a["seen"] == 4).all()

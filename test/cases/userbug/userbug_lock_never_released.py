"""INCORRECT on purpose: the first workgroup to take the lock leaves without unlocking, so the others spin
for ever."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(lock, total):
    while tl.atomic_cas(lock, 0, 1) != 0:
        pass
    tl.atomic_add(total, 1)


KERNEL = kernel
GRID = (3,)
NUM_WARPS = 4
EXPECTED_OUTCOME = "deadlock"


def args():
    return {"lock": np.zeros(1, np.int32), "total": np.zeros(1, np.int32)}


def check(a):
    assert a["total"][0] == 3

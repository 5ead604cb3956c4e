"""INCORRECT on purpose: the barrier waits for four arrivals on a grid of three, so it never ends on any
device."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(counter, passed, expected):
    tl.atomic_add(counter, 1)
    here = tl.atomic_add(counter, 0)
    while here < expected:
        here = tl.atomic_add(counter, 0)
    tl.store(passed + tl.program_id(0), 1)


KERNEL = kernel
GRID = (3,)
NUM_WARPS = 2
EXPECTED_OUTCOME = "deadlock"


def args():
    return {"counter": np.zeros(1, np.int32), "passed": np.zeros(3, np.int32), "expected": 4}


def check(a):
    assert (a["passed"] == 1).all()

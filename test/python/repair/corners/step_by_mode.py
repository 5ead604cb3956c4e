"""A loop whose step is chosen by a load that does not change. It is no wait."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def step_by_mode(mode, out, n):
    i = 0
    trips = 0
    while i < n:
        i += tl.where(tl.load(mode) > 0, 2, 1)
        trips += 1
    tl.store(out, trips)


KERNEL, GRID, NUM_WARPS = step_by_mode, (1,), 4


def args():
    return dict(mode=np.zeros(1, np.int32) + 1, out=np.zeros(1, np.int32), n=10)


def check(a):
    assert a["out"][0] == 5

"""Forty early returns, and so more than 64 blocks."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def many_returns(locks, out):
    for i in tl.static_range(40):
        if tl.atomic_cas(locks + i, 0, 1) == 0:
            tl.store(out + tl.program_id(0), i)
            return


KERNEL, GRID, NUM_WARPS = many_returns, (3,), 2


def args():
    return dict(locks=np.zeros(40, np.int32), out=np.zeros(3, np.int32))


def check(a):
    assert sorted(a["out"]) == [0, 1, 2]

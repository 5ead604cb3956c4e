"""A kernel that only produces, in a loop whose bound it also stores."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def producer_scalar_state(state, out, count):
    pid = tl.program_id(0)
    n = tl.load(state + pid)
    for k in range(n):
        tl.store(out + (pid * 4 + k) * 256 + tl.arange(0, 256), 1)
        tl.atomic_add(count, 1)
    tl.store(state + 8 + pid, n)


KERNEL, GRID, NUM_WARPS = producer_scalar_state, (2,), 4


def args():
    return dict(state=np.zeros(16, np.int32) + 2, out=np.zeros(2048, np.int32), count=np.zeros(1, np.int32))


def check(a):
    assert a["count"][0] == 4

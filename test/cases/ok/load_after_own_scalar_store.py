"""A scalar is stored and read back, just after a ticket is taken."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(ticket, cell, out, N: tl.constexpr):
    pid = tl.program_id(0)
    t = tl.atomic_add(ticket + pid, 1)
    tl.store(cell + pid, t + 6)
    tl.store(out + pid * N + tl.arange(0, N), tl.load(cell + pid))


KERNEL, GRID, NUM_WARPS = kernel, (2,), 4


def args():
    return dict(
        ticket=np.zeros(2, np.int32), cell=np.full(2, 5, np.int32), out=np.zeros(512, np.int32), N=256
    )


def check(a):
    assert (a["out"] == 6).all(), np.unique(a["out"])

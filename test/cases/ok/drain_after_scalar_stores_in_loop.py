"""Scalar stores in a loop with a barrier, then a tensor release."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(flags, data, out, n, N: tl.constexpr):
    pid = tl.program_id(0)
    lane = tl.arange(0, N)
    if pid == 0:
        tl.debug_barrier()
        for i in range(n):
            tl.store(data + i, 7)
            tl.debug_barrier()
        tl.atomic_xchg(flags + lane, 1, sem="release")
    else:
        while tl.atomic_add(flags + N - 1, 0, sem="acquire") == 0:
            pass
        tl.store(out + lane, tl.load(data + lane % n))


KERNEL, GRID, NUM_WARPS = kernel, (2,), 4


def args():
    return dict(
        flags=np.zeros(256, np.int32), data=np.zeros(4, np.int32), out=np.zeros(256, np.int32), n=3, N=256
    )


def check(a):
    assert (a["out"] == 7).all()

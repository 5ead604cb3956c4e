"""An atomic in an outer loop, and others in an inner loop that the host unrolls."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def unrolled_inner(queue, cnt, out, n):
    for _ in range(n):
        t = tl.atomic_add(queue, 1)
        for k in tl.range(0, n, loop_unroll_factor=2):
            tl.atomic_add(cnt + k, t)
    tl.store(out, 1)


KERNEL, GRID, NUM_WARPS = unrolled_inner, (1,), 4


def args():
    return dict(queue=np.zeros(1, np.int32), cnt=np.zeros(8, np.int32), out=np.zeros(1, np.int32), n=3)


def check(a):
    assert (a["cnt"][:3] == 3).all()

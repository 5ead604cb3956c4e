"""An atomic that folds away in all copies of an unrolled loop but the first."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def unrolled_invariant(x, cnt, out, n):
    s = 0
    for k in tl.range(0, 4, loop_unroll_factor=4):
        if k == 0:
            tl.atomic_add(cnt + 1, 1)
        s += tl.atomic_add(cnt, 1)
    tl.store(out, s)


KERNEL, GRID, NUM_WARPS = unrolled_invariant, (1,), 4


def args():
    return dict(x=np.zeros(4, np.int32), cnt=np.zeros(2, np.int32), out=np.zeros(1, np.int32), n=3)


def check(a):
    assert a["out"][0] == 6

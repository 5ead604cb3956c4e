"""A binary search whose comparison is in a helper. It is no wait."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def below(p, i, key):
    return tl.load(p + i) < key


@triton.jit
def bisect_helper(keys, out, key, n):
    lo = 0
    hi = n
    while lo < hi:
        mid = (lo + hi) // 2
        if below(keys, mid, key):
            lo = mid + 1
        else:
            hi = mid
    tl.store(out, lo)


KERNEL, GRID, NUM_WARPS = bisect_helper, (1,), 4


def args():
    return dict(keys=np.arange(16, dtype=np.int32), out=np.zeros(1, np.int32), key=5, n=15)


def check(a):
    assert a["out"][0] == 5

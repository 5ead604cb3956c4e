"""A search whose test is in a helper. It is no wait."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def is_set(p, i):
    return tl.load(p + i) != 0


@triton.jit
def search_helper(text, out):
    i = 0
    while is_set(text, i):
        i += 1
    tl.store(out, i)


KERNEL, GRID, NUM_WARPS = search_helper, (1,), 4


def args():
    t = np.zeros(16, np.int32)
    t[:5] = 1
    return dict(text=t, out=np.zeros(1, np.int32))


def check(a):
    assert a["out"][0] == 5

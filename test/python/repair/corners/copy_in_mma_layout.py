"""A small tensor is loaded in a product's layout, and then overwritten."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def copy_in_mma_layout(A, S, C, lock):
    tl.atomic_xchg(lock, 1)
    i = tl.arange(0, 32)
    j = tl.arange(0, 128)
    acc = tl.dot(tl.load(A + i[:, None] * 32 + i[None, :]), tl.load(A + i[:, None] * 128 + j[None, :]))
    s = tl.load(S + i)
    tl.store(S + i, tl.zeros((32,), tl.float32))
    tl.store(C + i[:, None] * 128 + j[None, :], acc * s[:, None])


KERNEL, GRID, NUM_WARPS = copy_in_mma_layout, (1,), 4


def args():
    return dict(
        A=np.ones(4096, np.float16),
        S=np.zeros(32, np.float32) + 2,
        C=np.zeros(4096, np.float32),
        lock=np.zeros(1, np.int32),
    )


def check(a):
    assert (a["C"] == 64).all(), a["C"].min()

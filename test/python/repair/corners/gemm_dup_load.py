"""A product that loads one tile twice in its loop, and once before a barrier."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def gemm_dup_load(A, B, C, D, queue, n):
    i = tl.arange(0, 32)
    tile = i[:, None] * 32 + i[None, :]
    t = tl.atomic_add(queue, 1)
    acc = tl.zeros((32, 32), tl.float32)
    first = tl.load(A + tile)
    tl.debug_barrier()
    acc += first
    for k in range(t, n):
        x = tl.load(A + k * 1024 + tile)
        acc = tl.dot(tl.load(A + k * 1024 + tile), tl.load(B + k * 1024 + tile), acc) + x * 0
    acc -= first
    tl.store(C + tile, acc)


KERNEL, GRID, NUM_WARPS = gemm_dup_load, (1,), 4


def args():
    return dict(
        A=np.ones((256, 32), np.float16),
        B=np.ones((256, 32), np.float16),
        C=np.zeros(1024, np.float32),
        D=np.zeros(8192, np.float32),
        queue=np.zeros(1, np.int32),
        n=4,
    )


def check(a):
    assert (a["C"] == 128).all(), a["C"][:4]

"""A product through descriptors, whose loop also stores elsewhere."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def gemm_desc_tally(A, B, C, D, queue, n):
    i = tl.arange(0, 32)
    tile = i[:, None] * 32 + i[None, :]
    t = tl.atomic_add(queue, 1)
    acc = tl.zeros((32, 32), tl.float32)
    da = tl.make_tensor_descriptor(A, [256, 32], [32, 1], [32, 32])
    db = tl.make_tensor_descriptor(B, [256, 32], [32, 1], [32, 32])
    for k in range(t, n):
        acc = tl.dot(da.load([k * 32, 0]), db.load([k * 32, 0]), acc)
        tl.store(D + k * 1024 + tile, acc)
    tl.store(C + tile, acc)


KERNEL, GRID, NUM_WARPS = gemm_desc_tally, (1,), 4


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

"""A 128x128x64 product fills 64 KiB of LDS. It has a plain scale for each step, and a ticket at the end."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(a, b, c, scale, done, K):
    i, j = tl.arange(0, 128), tl.arange(0, 64)
    acc = tl.zeros([128, 128], tl.float32)
    for k in range(K):
        x = tl.load(a + k * 8192 + i[:, None] * 64 + j[None, :])
        y = tl.load(b + k * 8192 + j[:, None] * 128 + i[None, :])
        acc += tl.dot(x, y) * tl.load(scale + k)
    tl.store(c + i[:, None] * 128 + i[None, :], acc)
    tl.debug_barrier()
    if tl.atomic_add(done, 1) == 0:
        tl.store(done + 1, 1)


KERNEL, GRID, NUM_WARPS = kernel, (1,), 8


def args():
    a, b = np.random.default_rng(0).integers(-2, 3, (2, 3, 8192)).astype(np.float16)
    return dict(
        a=a,
        b=b,
        c=np.zeros((128, 128), np.float32),
        scale=np.ones(3, np.float32),
        done=np.zeros(2, np.int32),
        K=3,
    )


def check(a):
    want = (
        a["a"].reshape(3, 128, 64).astype(np.float32) @ a["b"].reshape(3, 64, 128).astype(np.float32)
    ).sum(0)
    assert (a["c"] == want).all()

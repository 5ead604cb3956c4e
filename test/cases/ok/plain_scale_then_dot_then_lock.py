"""Split-K with a plain scale, summed under a lock with its own barriers."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(a, b, c, K, scale, lock):
    s = tl.load(scale)
    i = tl.arange(0, 64)
    tile = i[:, None] * 64 + i[None, :]
    acc = tl.zeros([64, 64], tl.float32)
    for k in range(K):
        acc += tl.dot(tl.load(a + k * 4096 + tile), tl.load(b + k * 4096 + tile))
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(c + tile, tl.load(c + tile) + acc * s)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


KERNEL, GRID, NUM_WARPS = kernel, (3,), 4


def args():
    a, b = np.random.default_rng(0).integers(-2, 3, (2, 4, 64, 64)).astype(np.float16)
    return dict(
        a=a,
        b=b,
        c=np.zeros((64, 64), np.float32),
        K=4,
        scale=np.full(1, 2, np.float32),
        lock=np.zeros(1, np.int32),
    )


def check(a):
    want = 6 * (a["a"].astype(np.float32) @ a["b"].astype(np.float32)).sum(0)
    assert (a["c"] == want).all(), f"{(a['c'] != want).sum()} of 4096 are wrong"

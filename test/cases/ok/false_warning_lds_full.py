"""A block-scaled split-K GEMM that fills LDS, and adds under a lock at an address from a table.

`scales` and `outs` are only read, so neither may draw a warning.
"""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(a, b, scales, outs, lock, K, SPLITS: tl.constexpr, TILE: tl.constexpr, STEP: tl.constexpr):
    split, steps = tl.program_id(0), K // SPLITS // STEP
    r, k = tl.arange(0, TILE), tl.arange(0, STEP)
    acc = tl.zeros([TILE, TILE], tl.float32)
    for s in range(split * steps, (split + 1) * steps):
        left = tl.load(a + r[:, None] * K + s * STEP + k[None, :])
        right = tl.load(b + r[None, :] * K + s * STEP + k[:, None])
        acc += tl.dot(left, right) * tl.load(scales + s)
    c = tl.multiple_of(tl.load(outs).to(tl.pointer_type(tl.float32)), 16) + r[:, None] * TILE + r[None, :]
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(c, tl.load(c) + acc)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


KERNEL, GRID, NUM_WARPS = kernel, (2,), 8
A, B = np.random.default_rng(0).integers(-2, 3, (2, 128, 1024)).astype(np.float16)


def args():
    return {
        "a": A,
        "b": B,
        "scales": np.full(16, 2, np.float32),
        "outs": [np.zeros((128, 128), np.float32)],
        "lock": np.zeros(1, np.int32),
        "K": 1024,
        "SPLITS": 2,
        "TILE": 128,
        "STEP": 128,
    }


def check(a):
    assert (a["outs"][0] == 2 * A.astype(np.float32) @ B.astype(np.float32).T).all()

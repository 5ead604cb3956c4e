"""A flattened persistent GEMM reads one operand with volatile=True; nothing else synchronises."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(a, b, c, tiles, K, T: tl.constexpr):
    r = tl.arange(0, T)
    square = r[:, None] * T + r[None, :]
    for t in tl.range(tiles, flatten=True):
        acc = tl.zeros([T, T], tl.float32)
        for k in range(K):
            acc += tl.dot(
                tl.load(a + (t * K + k) * T * T + square, volatile=True), tl.load(b + k * T * T + square)
            )
        tl.store(c + t * T * T + square, acc)


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4


def args():
    return {
        "a": np.ones(3 * 2 * 1024, np.float16),
        "b": np.ones(2 * 1024, np.float16),
        "c": np.zeros(3 * 1024, np.float32),
        "tiles": 3,
        "K": 2,
        "T": 32,
    }


def check(a):
    assert (a["c"] == 64).all()

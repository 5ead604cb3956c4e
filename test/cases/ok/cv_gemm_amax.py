"""A GEMM reads an operand with .cv and drops the result of a float atomic_max; nothing synchronises."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(a, b, c, amax, K, T: tl.constexpr):
    r = tl.arange(0, T)
    square = r[:, None] * T + r[None, :]
    acc = tl.zeros([T, T], tl.float32)
    for k in range(K):
        acc += tl.dot(tl.load(a + k * T * T + square, cache_modifier=".cv"), tl.load(b + k * T * T + square))
    tl.store(c + square, acc)
    tl.atomic_max(amax, tl.max(acc), sem="relaxed")


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4


def args():
    return {
        "a": np.ones(4 * 64 * 64, np.float16),
        "b": np.ones(4 * 64 * 64, np.float16),
        "c": np.zeros(64 * 64, np.float32),
        "amax": np.zeros(1, np.float32),
        "K": 4,
        "T": 64,
    }


def check(a):
    assert (a["c"] == 256).all()

"""A mean by a combine that is not symmetric is published by an atomic, and written to a row."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def merge(m1, w1, m2, w2):
    w = w1 + w2
    return m1 + (m2 - m1) * (w2 / w), w


@triton.jit
def kernel(x, weights, published, row, N: tl.constexpr):
    i = tl.arange(0, N)
    mean, _ = tl.reduce((tl.load(x + i), tl.load(weights + i)), 0, merge)
    tl.store(row + i, mean)
    tl.atomic_xchg(published, mean.to(tl.int32, bitcast=True), sem="release")


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4


def args():
    g = np.random.default_rng(5)
    return {
        "x": g.normal(size=256).astype(np.float32),
        "weights": g.uniform(1, 2, 256).astype(np.float32),
        "published": np.zeros(1, np.int32),
        "row": np.zeros(256, np.float32),
        "N": 256,
    }


def check(a):
    assert (a["row"].view(np.int32) == a["published"][0]).all(), np.unique(a["row"])

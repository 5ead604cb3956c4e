"""Two programs of a flattened persistent GEMM take turns: each tile waits for the tile before it."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(a, b, c, ready, tiles, K, T: tl.constexpr):
    r = tl.arange(0, T)
    square = r[:, None] * T + r[None, :]
    for t in tl.range(tl.program_id(0), tiles, 2, flatten=True):
        while tl.atomic_add(ready + t, 0, sem="acquire") == 0:
            pass
        acc = tl.zeros([T, T], tl.float32)
        for k in range(K):
            acc += tl.dot(tl.load(a + (t * K + k) * T * T + square), tl.load(b + k * T * T + square))
        tl.store(c + t * T * T + square, acc)
        tl.atomic_xchg(ready + t + 1, 1, sem="release")


KERNEL, GRID, NUM_WARPS = kernel, (2,), 4


def args():
    return {
        "a": np.ones(4 * 2 * 1024, np.float16),
        "b": np.ones(2 * 1024, np.float16),
        "c": np.zeros(4 * 1024, np.float32),
        "ready": np.array([1, 0, 0, 0, 0], np.int32),
        "tiles": 4,
        "K": 2,
        "T": 32,
    }


def check(a):
    assert (a["c"] == 64).all()

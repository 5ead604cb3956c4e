"""A masked float16 `atomic_add` of 4,002 elements. It does not synchronise, and the mask parts no pair."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(x, total, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(total + at, tl.load(x + at, mask=at < n), mask=at < n)


KERNEL, GRID, NUM_WARPS = kernel, (4,), 4
X = (np.arange(4002) % 7).astype(np.float16)


def args():
    return {"x": X, "total": np.zeros_like(X), "n": X.size, "BLOCK": 1024}


def check(a):
    assert (a["total"] == X).all()

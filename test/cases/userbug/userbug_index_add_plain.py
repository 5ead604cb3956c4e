"""index_add by a plain load and store, where neighbouring rows go to one place."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(out, index, x, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    cell = out + tl.load(index + i)
    tl.store(cell, tl.load(cell) + tl.load(x + i))


KERNEL, GRID, NUM_WARPS = kernel, (2,), 4
EXPECTED_OUTCOME = "wrong"


def args():
    return {
        "out": np.zeros(256, np.float32),
        "index": (np.arange(512) // 2).astype(np.int32),
        "x": np.arange(1, 513, dtype=np.float32),
        "BLOCK": 256,
    }


def check(a):
    assert (a["out"] == a["x"].reshape(256, 2).sum(1)).all()

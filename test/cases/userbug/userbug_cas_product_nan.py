"""A CAS retry loop compares floats, so it never ends once the cell holds NaN."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(out, index, x, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    cell = out + tl.load(index + i)
    factor = tl.load(x + i)
    todo = tl.full([BLOCK], 1, tl.int32)
    left = BLOCK
    while left > 0:
        old = tl.load(cell, volatile=True)
        got = tl.atomic_cas(cell, old, tl.where(todo == 1, old * factor, old))
        todo = tl.where(got == old, 0, todo)
        left = tl.sum(todo)


KERNEL, GRID, NUM_WARPS = kernel, (2,), 1
EXPECTED_OUTCOME = "deadlock"


def args():
    x = np.ones(128, np.float32)
    x[::5] = 2
    x[3] = np.nan
    return {
        "out": np.ones(32, np.float32),
        "index": (np.arange(128) % 32).astype(np.int32),
        "x": x,
        "BLOCK": 64,
    }


def check(a):
    np.testing.assert_array_equal(a["out"], a["x"].reshape(4, 32).prod(0))

"""Programs add f16 rows into one by atomics, masked to an odd length. The next cell must not change."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(rows, total, width, BLOCK: tl.constexpr):
    col = tl.arange(0, BLOCK)
    value = tl.load(rows + tl.program_id(0) * BLOCK + col)
    tl.atomic_add(total + col, value, mask=col < width, sem="relaxed")


KERNEL, GRID, NUM_WARPS = kernel, (4,), 4


def args():
    return {
        "rows": np.ones((4, 1024), np.float16),
        "total": np.zeros(1024, np.float16),
        "width": 777,
        "BLOCK": 1024,
    }


def check(a):
    want = 4 * (np.arange(1024) < 777)
    bad = np.flatnonzero(a["total"] != want)
    assert not bad.size, f"total{bad.tolist()} = {a['total'][bad].tolist()}, not {want[bad].tolist()}"

"""A scalar reaches all waves through LDS, and then a pipelined loop puts its first tiles there.

MetaX's barrier analysis misses the second use of LDS.
"""

# Triton gives annotations a meaning of its own, so kernels carry none for mypy.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from typing import Any

import numpy as np
import triton
import triton.language as tl


@triton.jit
def scalar_then_dot(scalar, left, right, out, count):
    scale = tl.load(scalar, volatile=True)
    cell = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    total = tl.zeros([32, 32], tl.float32)
    for step in range(count):
        total += tl.dot(tl.load(left + step * 1024 + cell), tl.load(right + step * 1024 + cell))
    tl.store(out + tl.program_id(0) * 1024 + cell, total * scale)


KERNEL, GRID, NUM_WARPS = scalar_then_dot, (4,), 4


def args() -> dict[str, Any]:
    return {
        "scalar": np.full(1, 2, np.float32),
        "left": np.ones((3, 1024), np.float16),
        "right": np.ones((3, 1024), np.float16),
        "out": np.zeros((4, 1024), np.float32),
        "count": 3,
    }


def check(a: dict[str, Any]) -> None:
    assert (a["out"] == 2 * 3 * 32).all(), "the scalar was overwritten in LDS before every wave had read it"

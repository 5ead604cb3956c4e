"""A scalar reaches all waves through LDS, and then an atomic's results do.

Hygon's barrier analysis misses the second use of LDS.
"""

# Triton gives annotations a meaning of its own, so kernels carry none for mypy.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from typing import Any

import numpy as np
import triton
import triton.language as tl


@triton.jit
def scalar_then_atomic(scalar, bins, before, out):
    me, lane = tl.program_id(0), tl.arange(0, 16)
    value = tl.load(scalar, volatile=True)
    tl.store(before + me * 16 + lane, tl.atomic_add(bins + me * 16 + lane, 1, sem="relaxed"))
    tl.store(out + me * 256 + tl.arange(0, 256), value)


KERNEL, GRID, NUM_WARPS = scalar_then_atomic, (4,), 4


def args() -> dict[str, Any]:
    return {
        "scalar": np.full(1, 7, np.int32),
        "bins": np.full((4, 16), 100, np.int32),
        "before": np.zeros((4, 16), np.int32),
        "out": np.zeros((4, 256), np.int32),
    }


def check(a: dict[str, Any]) -> None:
    assert (a["out"] == 7).all(), "the scalar was overwritten in LDS before every wave had read it"
    assert (a["before"] == 100).all(), "the atomic's results were overwritten in LDS"

"""An atomic's results reach their holders through LDS, and then a reduction uses it.

Hygon's barrier analysis misses the first use of LDS.
"""

# Triton gives annotations a meaning of its own, so kernels carry none for mypy.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from typing import Any

import numpy as np
import triton
import triton.language as tl


@triton.jit
def small_atomic_then_sum(bins, before, ones, out):
    me, few, many = tl.program_id(0), tl.arange(0, 16), tl.arange(0, 512)
    tl.store(before + me * 16 + few, tl.atomic_add(bins + me * 16 + few, 1, sem="relaxed"))
    tl.store(out + me * 512 + many, tl.sum(tl.load(ones + many)))


KERNEL, GRID, NUM_WARPS = small_atomic_then_sum, (4,), 4


def args() -> dict[str, Any]:
    return {
        "bins": np.full((4, 16), 100, np.int32),
        "before": np.zeros((4, 16), np.int32),
        "ones": np.ones(512, np.int32),
        "out": np.zeros((4, 512), np.int32),
    }


def check(a: dict[str, Any]) -> None:
    assert (a["before"] == 100).all(), "the atomic's results were overwritten in LDS"
    assert (a["out"] == 512).all(), "the partial sums were overwritten in LDS"

"""The programs meet by polling one counter. A compiler that drops `volatile` reads it only once."""

# Triton gives annotations a meaning of its own, so kernels carry none for mypy.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from typing import Any

import numpy as np
import triton
import triton.language as tl


@triton.jit
def volatile_counter(arrived, seen):
    tl.atomic_add(arrived, 1, sem="relaxed")
    here = tl.load(arrived, volatile=True)
    while here < tl.num_programs(0):
        here = tl.load(arrived, volatile=True)
    tl.store(seen + tl.program_id(0), here)


KERNEL, GRID, NUM_WARPS = volatile_counter, (4,), 4


def args() -> dict[str, Any]:
    return {"arrived": np.zeros(1, np.int32), "seen": np.zeros(4, np.int32)}


def check(a: dict[str, Any]) -> None:
    assert (a["seen"] == 4).all(), "a wait ended before all had arrived"

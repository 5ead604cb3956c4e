"""Every wave writes a row, one thread releases it, and the next program reads it."""

# Triton gives annotations a meaning of its own, so kernels carry none for mypy.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from typing import Any

import numpy as np
import triton
import triton.language as tl


@triton.jit
def drain_before_release(rows, arrived, copies, count):
    me, lane = tl.program_id(0), tl.arange(0, 256)
    tl.atomic_add(rows + me * 256 + lane, 1, sem="relaxed")
    tl.atomic_add(arrived, 1, sem="release")
    while tl.atomic_add(arrived, 0, sem="acquire") < count:
        pass
    tl.store(copies + me * 256 + lane, tl.load(rows + (me + 1) % count * 256 + lane))


KERNEL, GRID, NUM_WARPS = drain_before_release, (4,), 4


def args() -> dict[str, Any]:
    return {
        "rows": np.zeros((4, 256), np.int32),
        "arrived": np.zeros(1, np.int32),
        "copies": np.zeros((4, 256), np.int32),
        "count": 4,
    }


def check(a: dict[str, Any]) -> None:
    assert (a["copies"] == 1).all(), "a release overtook another wave's writes"

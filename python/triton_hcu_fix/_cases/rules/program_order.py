"""A row is loaded, and then one thread overwrites the cell that the last wave loads."""

# Triton gives annotations a meaning of its own, so kernels carry none for mypy.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from typing import Any

import numpy as np
import triton
import triton.language as tl


@triton.jit
def program_order(rows, before):
    first = tl.program_id(0) * 256
    row = tl.load(rows + first + tl.arange(0, 256))
    tl.atomic_xchg(rows + first + 255, 1)
    tl.store(before + first + tl.arange(0, 256), row)


KERNEL, GRID, NUM_WARPS = program_order, (4,), 4


def args() -> dict[str, Any]:
    return {"rows": np.zeros((4, 256), np.int32), "before": np.full((4, 256), -1, np.int32)}


def check(a: dict[str, Any]) -> None:
    assert not a["before"].any(), "a scalar write overtook an earlier load"

"""A hint says that a ticket is aligned, so the stores at it can be wide."""

# Triton gives annotations a meaning of its own, so kernels carry none for mypy.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from typing import Any

import numpy as np
import triton
import triton.language as tl


@triton.jit
def hinted_ticket(cursor, out):
    start = tl.multiple_of(tl.atomic_add(cursor, 2048, sem="relaxed"), 2048)
    tl.store(out + start + tl.arange(0, 2048), 1)


KERNEL, GRID, NUM_WARPS = hinted_ticket, (4,), 4


def args() -> dict[str, Any]:
    return {"cursor": np.zeros(1, np.int32), "out": np.zeros((4, 2048), np.int32)}


def check(a: dict[str, Any]) -> None:
    assert (a["out"] == 1).all(), "a block was not filled"

"""The programs claim four cells by a CAS, and 64 threads store whether each was won."""

# Triton gives annotations a meaning of its own, so kernels carry none for mypy.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from typing import Any

import numpy as np
import triton
import triton.language as tl


@triton.jit
def small_claim(cells, won):
    me = tl.program_id(0)
    old = tl.atomic_cas(cells + tl.arange(0, 4), tl.zeros([4], tl.int32), tl.full([4], 1, tl.int32))
    tl.store(won + me * 256 + tl.arange(0, 4)[:, None] * 64 + tl.arange(0, 64)[None, :], 1 - old[:, None])


KERNEL, GRID, NUM_WARPS = small_claim, (4,), 4


def args() -> dict[str, Any]:
    return {"cells": np.zeros(4, np.int32), "won": np.zeros((4, 256), np.int32)}


def check(a: dict[str, Any]) -> None:
    assert (a["won"].sum(axis=0) == 1).all(), "a CAS ran twice, or a thread did not get its result"

"""Each program draws four tickets, and 64 threads store each of them."""

# Triton gives annotations a meaning of its own, so kernels carry none for mypy.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from typing import Any

import numpy as np
import triton
import triton.language as tl


@triton.jit
def small_atomic(counters, tickets):
    ticket = tl.atomic_add(counters + tl.arange(0, 4), 1)
    cell = tl.arange(0, 4)[:, None] * 64 + tl.arange(0, 64)[None, :]
    tl.store(tickets + tl.program_id(0) * 256 + cell, ticket[:, None])


KERNEL, GRID, NUM_WARPS = small_atomic, (4,), 4


def args() -> dict[str, Any]:
    return {"counters": np.zeros(4, np.int32), "tickets": np.zeros((4, 256), np.int32)}


def check(a: dict[str, Any]) -> None:
    assert (a["counters"] == 4).all(), "an atomic did not run exactly once"
    assert (np.arange(4) == np.sort(a["tickets"], axis=0).T).all(), "a thread did not get the atomic's result"

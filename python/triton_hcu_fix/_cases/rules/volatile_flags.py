"""The programs meet by polling a tensor of flags."""

# Triton gives annotations a meaning of its own, so kernels carry none for mypy.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from typing import Any

import numpy as np
import triton
import triton.language as tl


@triton.jit
def volatile_flags(flags, done):
    tl.atomic_xchg(flags + tl.program_id(0), 1, sem="relaxed")
    while tl.min(tl.load(flags + tl.arange(0, 4), volatile=True)) == 0:
        pass
    tl.store(done + tl.program_id(0), 1)


KERNEL, GRID, NUM_WARPS = volatile_flags, (4,), 4


def args() -> dict[str, Any]:
    return {"flags": np.zeros(4, np.int32), "done": np.zeros(4, np.int32)}


def check(a: dict[str, Any]) -> None:
    assert (a["done"] == 1).all(), "a program did not finish"

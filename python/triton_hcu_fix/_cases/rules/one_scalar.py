"""Every wave stores the counter that it read, while other programs add to it."""

# Triton gives annotations a meaning of its own, so kernels carry none for mypy.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from typing import Any

import numpy as np
import triton
import triton.language as tl


@triton.jit
def one_scalar(counter, seen):
    tl.atomic_add(counter, 1, sem="relaxed")
    tl.store(seen + tl.program_id(0) * 256 + tl.arange(0, 256), tl.load(counter, volatile=True))


KERNEL, GRID, NUM_WARPS = one_scalar, (4,), 4


def args() -> dict[str, Any]:
    return {"counter": np.zeros(1, np.int32), "seen": np.zeros((4, 256), np.int32)}


def check(a: dict[str, Any]) -> None:
    assert (a["seen"] == a["seen"][:, :1]).all(), "the waves of one program read different values"
    assert (a["seen"] > 0).all(), "a program did not see its own increment"

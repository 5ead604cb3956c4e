"""A scalar load after an acquire is fresh. No acquire drops what the scalar cache holds, so the vendor's
LLVM must not choose that cache for the load, as it may for a value that is the same in every thread.

Each workgroup reads a cell beside a counter, which caches both, and then adds to the counter under a lock.
"""

# Triton gives annotations a meaning of its own, so kernels carry none for mypy.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from typing import Any

import numpy as np
import triton
import triton.language as tl

PROGRAMS = 32


@triton.jit
def count_under_lock(work, PATIENCE: tl.constexpr):
    lock, counter, step = work, work + 1, tl.load(work + 2)
    tries = 0
    while (tl.atomic_cas(lock, 0, step) != 0) & (tries < PATIENCE):
        tries += 1
    tl.store(counter, tl.load(counter) + step)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


KERNEL = count_under_lock
GRID = (PROGRAMS,)
NUM_WARPS = 4


def args() -> dict[str, Any]:
    return {"work": np.array([0, 0, 1], np.int32), "PATIENCE": 1 << 20}


def describe(a: dict[str, Any]) -> str:
    return f"{PROGRAMS - a['work'][1]} of {PROGRAMS} updates lost"


def check(a: dict[str, Any]) -> None:
    assert a["work"].tolist() == [0, PROGRAMS, 1]

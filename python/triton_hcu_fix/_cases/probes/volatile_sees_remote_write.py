"""A volatile load passes the compute unit's cache, and so sees what another workgroup writes.

Each workgroup reads its flag, which caches the old value. Only then does its neighbour raise the flag.
"""

# Triton gives annotations a meaning of its own, so kernels carry none for mypy.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from typing import Any

import numpy as np
import triton
import triton.language as tl

PROGRAMS = 8
#: Words between flags, so that no two share a cache line.
STRIDE = 64


@triton.jit
def watch_flags(ready, flags, seen, STRIDE: tl.constexpr, PATIENCE: tl.constexpr):
    me = tl.program_id(0)
    neighbour = (me + 1) % tl.num_programs(0)
    flag = tl.load(flags + me * STRIDE, volatile=True)
    tl.atomic_xchg(ready + me * STRIDE, flag + 1, sem="relaxed")
    polls = 0
    while (tl.atomic_add(ready + neighbour * STRIDE, 0) == 0) & (polls < PATIENCE):
        polls += 1
    tl.atomic_xchg(flags + neighbour * STRIDE, 1, sem="relaxed")
    polls = 0
    while (flag == 0) & (polls < PATIENCE):
        flag = tl.load(flags + me * STRIDE, volatile=True)
        polls += 1
    tl.store(seen + me, flag)


KERNEL = watch_flags
GRID = (PROGRAMS,)
NUM_WARPS = 1


def args() -> dict[str, Any]:
    return {
        "ready": np.zeros(PROGRAMS * STRIDE, np.int32),
        "flags": np.zeros(PROGRAMS * STRIDE, np.int32),
        "seen": np.zeros(PROGRAMS, np.int32),
        "STRIDE": STRIDE,
        "PATIENCE": 1 << 20,
    }


def describe(a: dict[str, Any]) -> str:
    return f"{a['seen'].sum()} of {PROGRAMS} writes seen"


def check(a: dict[str, Any]) -> None:
    assert (a["seen"] == 1).all()

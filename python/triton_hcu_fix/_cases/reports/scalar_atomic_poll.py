"""Two workgroups meet by polling a scalar atomic. Reported to hang on Hygon HCU and on MetaX."""

# Triton gives annotations a meaning of its own, so kernels carry none for mypy.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from typing import Any

import numpy as np
import triton
import triton.language as tl


@triton.jit
def scalar_atomic_poll(counter, out, scratch, PROGRAMS: tl.constexpr, BLOCK: tl.constexpr):
    me = tl.program_id(0)
    lane = tl.arange(0, BLOCK)
    first = lane == 0
    same = tl.zeros([BLOCK], tl.uint32)
    if me == 0:  # Arrives late, so that the other workgroup has to wait.
        for step in tl.range(0, 2):
            tl.store(scratch + 4096 + lane, tl.load(scratch + step * BLOCK + lane))
    tl.atomic_add(counter + same, 1, mask=first, sem="release", scope="gpu")
    arrived = tl.atomic_add(counter, 0, scope="gpu")
    while arrived < PROGRAMS:
        arrived = tl.atomic_add(counter, 0, scope="gpu")
    tl.store(out + me + same, 1, mask=first)


KERNEL = scalar_atomic_poll
GRID = (2,)
NUM_WARPS = 1


def args() -> dict[str, Any]:
    return {
        "counter": np.zeros(1, np.uint32),
        "out": np.zeros(2, np.int32),
        "scratch": np.arange(8192, dtype=np.float32),
        "PROGRAMS": 2,
        "BLOCK": 128,
    }


def describe(a: dict[str, Any]) -> str:
    return f"counter={a['counter'][0]}, out_sum={a['out'].sum()}"


def check(a: dict[str, Any]) -> None:
    assert a["counter"][0] == 2
    assert a["out"].tolist() == [1, 1]

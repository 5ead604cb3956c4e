"""A relay whose wait gives up at a deadline on the chip's clock; the deadline is never met."""

import numpy as np
import triton
import triton.language as tl
from triton.language.extra.hip import memrealtime


@triton.jit
def kernel(turn, row, late, ticks, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    lane = tl.arange(0, BLOCK)
    start = memrealtime()
    expired = False
    while (tl.atomic_add(turn, 0, sem="acquire") < pid) & (not expired):
        expired = memrealtime() - start > ticks
    if expired:
        tl.store(late + pid, 1)
    else:
        tl.store(row + lane, tl.load(row + lane) * 2 + pid)
        tl.atomic_add(turn, 1, sem="release")


KERNEL, GRID, NUM_WARPS = kernel, (4,), 4


def args():
    return {
        "turn": np.zeros(1, np.int32),
        "row": np.arange(256, dtype=np.int32),
        "late": np.zeros(4, np.int32),
        "ticks": 1 << 60,
        "BLOCK": 256,
    }


def check(a):
    want = np.arange(256) * 16 + 11
    assert not a["late"].any()
    assert (a["row"] == want).all(), f"{(a['row'] != want).sum()} of 256 differ"

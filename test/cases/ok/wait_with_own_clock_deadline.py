"""A relay whose wait has a deadline, never met, on a clock that the kernel's own assembly reads."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def now():
    return tl.inline_asm_elementwise(
        "s_memrealtime $0\ns_waitcnt lgkmcnt(0)", "=s", [], dtype=tl.int64, is_pure=False, pack=1
    )


@triton.jit
def kernel(turn, row, late, ticks, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    lane = tl.arange(0, BLOCK)
    start = now()
    expired = False
    while (tl.atomic_add(turn, 0, sem="acquire") < pid) & (not expired):
        expired = now() - start > ticks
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

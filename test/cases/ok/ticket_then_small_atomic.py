"""A ticket, and then an atomic on a small tensor whose result is stored. Both pass through LDS."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(tickets, bins, before, out):
    pid, i = tl.program_id(0), tl.arange(0, 16)
    ticket = tl.atomic_add(tickets + pid, 1)
    tl.store(before + pid * 16 + i, tl.atomic_add(bins + pid * 16 + i, 1, sem="relaxed"))
    tl.store(out + pid * 256 + tl.arange(0, 256), ticket)


KERNEL, GRID, NUM_WARPS = kernel, (2,), 4


def args():
    return {
        "tickets": np.full(2, 7, np.int32),
        "bins": np.full(32, 100, np.int32),
        "before": np.zeros(32, np.int32),
        "out": np.zeros(512, np.int32),
    }


def check(a):
    assert (a["before"] == 100).all(), np.unique(a["before"])
    assert (a["out"] == 7).all(), np.unique(a["out"])

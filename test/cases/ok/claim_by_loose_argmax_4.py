"""A reduction whose combine is not symmetric picks a free slot; the program claims it and fills its row."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(free, owner, rows, N: tl.constexpr, W: tl.constexpr):
    me = tl.program_id(0) + 1
    slot = tl.argmax(tl.load(free + (me - 1) * N + tl.arange(0, N)), 0, tie_break_left=False) + (me - 1) * N
    if tl.atomic_cas(owner + slot, 0, me) == 0:
        tl.store(rows + slot * W + tl.arange(0, W), me)


KERNEL, GRID, NUM_WARPS = kernel, (2,), 4


def args():
    return {
        "free": np.ones(512, np.float32),
        "owner": np.zeros(512, np.int32),
        "rows": np.zeros((512, 256), np.int32),
        "N": 256,
        "W": 256,
    }


def check(a):
    assert (a["rows"] == a["owner"][:, None]).all(), np.flatnonzero(a["rows"].any(1))[:6]

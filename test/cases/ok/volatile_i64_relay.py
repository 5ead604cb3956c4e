"""An i64 value with an all-zero low half is tripled and relayed from the last workgroup down to the first."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(slots):
    pid = tl.program_id(0)
    value = tl.load(slots + pid + 1, volatile=True)
    while value == 0:
        value = tl.load(slots + pid + 1, volatile=True)
    tl.atomic_xchg(slots + pid, value * 3, sem="relaxed")


KERNEL = kernel
GRID = (4,)
NUM_WARPS = 2


def args():
    return {"slots": np.array([0, 0, 0, 0, 1 << 35], np.int64)}


def check(a):
    assert a["slots"].tolist() == [k << 35 for k in (81, 27, 9, 3, 1)]

"""Every workgroup raises its own flag, then polls all flags with one masked vector atomic and sums them."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(flags, seen, n, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    lane = tl.arange(0, BLOCK)
    live = lane < n
    tl.atomic_xchg(flags + pid, 1, sem="release")
    up = tl.sum(tl.where(live, tl.atomic_add(flags + lane, 0, mask=live), 0))
    while up < n:
        up = tl.sum(tl.where(live, tl.atomic_add(flags + lane, 0, mask=live), 0))
    tl.store(seen + pid, up)


KERNEL = kernel
GRID = (5,)
NUM_WARPS = 4


def args():
    flags = np.full(256, 50, np.int32)
    flags[:5] = 0
    return {"flags": flags, "seen": np.zeros(5, np.int32), "n": 5, "BLOCK": 256}


def check(a):
    assert (a["flags"][:5] == 1).all() and (a["flags"][5:] == 50).all()
    assert (a["seen"] == 5).all()

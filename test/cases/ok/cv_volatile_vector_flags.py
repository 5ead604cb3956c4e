"""Every workgroup posts an epoch number, then polls all the slots with a masked volatile ".cv" vector
load."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(slots, seen, n, epoch, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    lane = tl.arange(0, BLOCK)
    tl.atomic_xchg(slots + pid, epoch, sem="relaxed")
    view = tl.load(slots + lane, mask=lane < n, other=epoch, cache_modifier=".cv", volatile=True)
    while tl.min(view) < epoch:
        view = tl.load(slots + lane, mask=lane < n, other=epoch, cache_modifier=".cv", volatile=True)
    tl.store(seen + pid, tl.sum(view))


KERNEL = kernel
GRID = (4,)
NUM_WARPS = 1


def args():
    return {"slots": np.full(64, 2, np.int32), "seen": np.zeros(4, np.int32), "n": 4, "epoch": 3, "BLOCK": 64}


def check(a):
    assert a["slots"].tolist() == [3] * 4 + [2] * 60
    assert (a["seen"] == 3 * 64).all()

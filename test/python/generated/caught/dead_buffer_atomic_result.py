"""LLVM reuses the registers of a buffer atomic's dead result, which the hardware still returns.

Generated for gfx942, the hcu profile and buffer ops on.
"""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(out, two, flags, ones):
    pid = tl.program_id(0)
    lane, peers = tl.arange(0, 32), tl.arange(0, 256)
    live, high = peers < 2, tl.full((), 99 * (2**32 + 1), tl.uint64)
    total = pid
    if two > 0:
        tl.atomic_xchg(flags + pid, tl.full((), 2**32 + 1, tl.uint64), sem="relaxed")
        trips, work = 0, 0
        seen = tl.atomic_min(flags + peers, high, mask=live, sem="relaxed")
        up = tl.sum((tl.where(live, seen, 0) >> 32).to(tl.int32))
        while up < 2:
            work += tl.sum(tl.load(ones + (lane + trips) % 32, mask=lane < 1, other=0))
            trips += 1
            seen = tl.atomic_min(flags + peers, high, mask=live, sem="relaxed")
            up = tl.sum((tl.where(live, seen, 0) >> 32).to(tl.int32))
        total += work - trips + up
    tl.store(out + pid * 32 + lane, total)


KERNEL = kernel
GRID = (2,)
NUM_WARPS = 1


def args():
    return {
        "out": np.zeros(64, np.int32),
        "two": 2,
        "flags": np.zeros(2, np.uint64),
        "ones": np.ones(32, np.int32),
    }


def check(a):
    assert (a["out"].reshape(2, 32).T == [2, 3]).all()

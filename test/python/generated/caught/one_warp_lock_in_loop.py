"""At one warp, LLVM can copy the code between two of the leader's branches, and the other lanes then run
it before the leader has the lock.

Generated for gfx90a, the hcu profile and buffer ops on.
"""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(locks, tiles, rounds):
    for r in range(rounds):
        while tl.atomic_cas(locks + r, 0, 1, sem="acquire", scope="sys") != 0:
            pass
        tile = tiles + r * 64 + tl.arange(0, 64)
        tl.store(tile, tl.load(tile) + 1)
        tl.atomic_xchg(locks + r, 0, sem="release", scope="sys")


KERNEL = kernel
GRID = (3,)
NUM_WARPS = 1


def args():
    return {"locks": np.zeros(2, np.int32), "tiles": np.zeros(128, np.int32), "rounds": 2}


def check(a):
    assert (a["tiles"] == 3).all()

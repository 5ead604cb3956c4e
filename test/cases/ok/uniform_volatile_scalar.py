"""A volatile scalar steers a loop that holds a barrier. A scalar is one value for the whole program, so
every warp must make the same number of trips. Correct only where the warps share one read."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(counter, trips, n, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    tl.atomic_add(counter, 1, sem="relaxed")
    count = 0
    while tl.load(counter, volatile=True) < n:
        tl.debug_barrier()
        count += 1
    tl.store(trips + pid * BLOCK + tl.arange(0, BLOCK), count)


KERNEL = kernel
GRID = (4,)
NUM_WARPS = 4


def args():
    return {"counter": np.zeros(1, np.int32), "trips": np.full(4 * 256, -1, np.int32), "n": 4, "BLOCK": 256}


def check(a):
    trips = a["trips"].reshape(4, 256)
    assert a["counter"][0] == 4
    assert (trips >= 0).all() and (trips == trips[:, :1]).all()

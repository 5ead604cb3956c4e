"""Each workgroup bumps its own counter with relaxed workgroup-scope atomics until it reads pid + 2. Nobody
waits."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(counter, last):
    pid = tl.program_id(0)
    old = tl.atomic_add(counter + pid, 1, sem="relaxed", scope="cta")
    while old < pid + 2:
        old = tl.atomic_add(counter + pid, 1, sem="relaxed", scope="cta")
    tl.store(last + pid, old)


KERNEL = kernel
GRID = (4,)
NUM_WARPS = 4


def args():
    return {"counter": np.zeros(4, np.int32), "last": np.zeros(4, np.int32)}


def check(a):
    assert (a["counter"] == np.arange(4) + 3).all()
    assert (a["last"] == np.arange(4) + 2).all()

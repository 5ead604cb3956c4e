"""Three grid barriers in a row, each an empty loop on a volatile scalar load; the count is read back after
each."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(counters, seen, n, ROUNDS: tl.constexpr):
    pid = tl.program_id(0)
    for r in range(ROUNDS):
        tl.atomic_add(counters + r, 1, sem="release")
        while tl.load(counters + r, volatile=True) < n:
            pass
        tl.store(seen + pid * ROUNDS + r, tl.atomic_add(counters + r, 0, sem="relaxed"))


KERNEL = kernel
GRID = (4,)
NUM_WARPS = 4


def args():
    return {"counters": np.zeros(3, np.int32), "seen": np.zeros(12, np.int32), "n": 4, "ROUNDS": 3}


def check(a):
    assert (a["counters"] == 4).all()
    assert (a["seen"] == 4).all()

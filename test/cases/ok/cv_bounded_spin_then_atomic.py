"""Spins a bounded number of times on a ".cv" load that is not volatile, then finishes the wait with an
atomic poll."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(counter, hint, seen, n, patience):
    pid = tl.program_id(0)
    tl.atomic_add(counter, 1, sem="release")
    tries = 0
    here = tl.load(counter, cache_modifier=".cv")
    while (here < n) & (tries < patience):
        here = tl.load(counter, cache_modifier=".cv")
        tries += 1
    tl.store(hint + pid, here)
    while tl.atomic_add(counter, 0, sem="acquire") < n:
        pass
    tl.store(seen + pid, tl.atomic_add(counter, 0, sem="relaxed"))


KERNEL = kernel
GRID = (4,)
NUM_WARPS = 1


def args():
    return {
        "counter": np.zeros(1, np.int32),
        "hint": np.full(4, -1, np.int32),
        "seen": np.zeros(4, np.int32),
        "n": 4,
        "patience": 5,
    }


def check(a):
    assert a["counter"][0] == 4
    assert ((a["hint"] >= 0) & (a["hint"] <= 4)).all()
    assert (a["seen"] == 4).all()

"""Workgroup p retries a system-scope compare-and-swap from p to p + 1, so the baton visits all of them in
order."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(baton, seen):
    pid = tl.program_id(0)
    old = tl.atomic_cas(baton, pid, pid + 1, sem="acq_rel", scope="sys")
    while old != pid:
        old = tl.atomic_cas(baton, pid, pid + 1, sem="acq_rel", scope="sys")
    tl.store(seen + pid, old)


KERNEL = kernel
GRID = (6,)
NUM_WARPS = 2


def args():
    return {"baton": np.zeros(1, np.int32), "seen": np.full(6, -1, np.int32)}


def check(a):
    assert a["baton"][0] == 6
    assert (a["seen"] == np.arange(6)).all()

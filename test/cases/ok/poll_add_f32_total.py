"""Workgroups add exact quarters to an f32 total and poll it by adding zero until all shares are in."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(total, seen, goal):
    pid = tl.program_id(0)
    tl.atomic_add(total, (pid + 1) * 0.25)
    now = tl.atomic_add(total, 0.0)
    while now < goal:
        now = tl.atomic_add(total, 0.0)
    tl.store(seen + pid, now)


KERNEL = kernel
GRID = (4,)
NUM_WARPS = 4


def args():
    return {"total": np.zeros(1, np.float32), "seen": np.zeros(4, np.float32), "goal": 2.5}


def check(a):
    assert a["total"][0] == 2.5
    assert (a["seen"] == 2.5).all()

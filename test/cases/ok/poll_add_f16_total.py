"""Workgroups add one half each to an f16 cell and poll it; the other half of that 32-bit word must not
change."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(cells, seen):
    tl.atomic_add(cells + 1, 0.5)
    now = tl.atomic_add(cells + 1, 0.0)
    while now < 2.0:
        now = tl.atomic_add(cells + 1, 0.0)
    tl.store(seen + tl.program_id(0), now)


KERNEL = kernel
GRID = (4,)
NUM_WARPS = 1


def args():
    return {"cells": np.array([7, 0], np.float16), "seen": np.zeros(4, np.float16)}


def check(a):
    assert a["cells"].tolist() == [7.0, 2.0]
    assert (a["seen"] == 2.0).all()

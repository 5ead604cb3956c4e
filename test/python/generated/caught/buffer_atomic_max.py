"""Triton 3.5 lowers a signed tensor max on a buffer to an intrinsic that does not exist.

Generated for gfx942, the hcu profile and buffer ops on.
"""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(cells, out):
    lane = tl.arange(0, 256)
    tl.store(out + lane, tl.atomic_max(cells + lane, lane - 100, sem="relaxed"))


KERNEL, GRID, NUM_WARPS = kernel, (1,), 1


def args():
    return {"cells": np.full(256, 5, np.int32), "out": np.zeros(256, np.int32)}


def check(a):
    assert (a["out"] == 5).all() and (a["cells"] == np.maximum(np.arange(256) - 100, 5)).all()

"""The leader's loop has a divergent exit, which the audit must not blame for the barrier after it.

Generated for gfx90a, the hcu profile and buffer ops on.
"""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(counter, out):
    tl.atomic_add(counter, 1.0)
    seen = tl.atomic_add(counter, 0.0)
    while seen < 2:
        seen = tl.atomic_add(counter, 0.0)
    tl.store(out + tl.program_id(0) * 128 + tl.arange(0, 128), seen)


KERNEL = kernel
GRID = (2,)
NUM_WARPS = 2


def args():
    return {"counter": np.zeros(1, np.float32), "out": np.zeros(2 * 128, np.float32)}


def check(a):
    assert (a["out"] == 2).all()

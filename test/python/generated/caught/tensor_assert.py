"""Triton 3.9 puts a barrier where an assert has failed, which the audit must not call divergent.

Generated for gfx942, the hcu profile and buffer ops on.
"""

import numpy as np
import triton
import triton.language as tl


@triton.jit(debug=True)
def kernel(flag, two):
    tl.atomic_add(flag, 1)
    while tl.atomic_add(flag, 0) < two:
        pass
    tl.device_assert(tl.arange(0, 64) + two > 0, "positive")


KERNEL, GRID, NUM_WARPS = kernel, (2,), 1


def args():
    return {"flag": np.zeros(1, np.int32), "two": 2}


def check(a):
    assert a["flag"][0] == 2

"""Only a `.cv` load of the cell that it stores, outside any loop, shows that this kernel synchronises.

Generated for gfx942, the hcu profile and buffer ops on.
"""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(flag, out):
    pid = tl.program_id(0)
    lane = tl.arange(0, 256)
    if pid == 0:
        tl.store(flag, 1)
    tl.store(out + pid * 256 + lane, tl.load(flag, cache_modifier=".cv"))


KERNEL = kernel
GRID = (8,)
NUM_WARPS = 4


def args():
    return {"flag": np.zeros(1, np.int32), "out": np.zeros((8, 256), np.int32)}


def check(a):
    assert (a["out"] == a["out"][:, :1]).all()
    assert a["out"][0, 0] == 1

"""A wait on a plain load, which ends by setting a variable."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def plain_wait_done(flag, out):
    if tl.program_id(0) == 1:
        tl.atomic_xchg(flag, 1)
    else:
        done = 0
        while done == 0:
            if tl.load(flag) != 0:
                tl.store(out + tl.arange(0, 256), 1)
                done = 1


KERNEL, GRID, NUM_WARPS = plain_wait_done, (2,), 4


def args():
    return dict(flag=np.zeros(4, np.int32), out=np.zeros(256, np.int32))


def check(a):
    assert (a["out"] == 1).all()

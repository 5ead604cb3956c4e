"""A wait on a plain load that counts its trips in the next cell."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def plain_wait_same_buffer(ws, out):
    if tl.program_id(0) == 1:
        tl.atomic_xchg(ws, 1)
    else:
        spins = 0
        while tl.load(ws) == 0:
            spins += 1
            tl.store(ws + 1, spins)
        tl.store(out, 1)


KERNEL, GRID, NUM_WARPS = plain_wait_same_buffer, (2,), 4


def args():
    return dict(ws=np.zeros(4, np.int32), out=np.zeros(1, np.int32))


def check(a):
    assert a["out"][0] == 1

"""Lock-free multiply of an f32 cell by small integers, using compare-and-swap directly on the float."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(cell):
    factor = (tl.program_id(0) + 2).to(tl.float32)
    guess = tl.full((), 1.0, tl.float32)
    old = tl.atomic_cas(cell, guess, guess * factor)
    while old != guess:
        guess = old
        old = tl.atomic_cas(cell, guess, guess * factor)


KERNEL = kernel
GRID = (4,)
NUM_WARPS = 1


def args():
    return {"cell": np.array([0.5], np.float32)}


def check(a):
    assert a["cell"][0] == 0.5 * 2 * 3 * 4 * 5

"""LLVM cannot select a ballot of a bfloat16 comparison, and aborts.

Generated for gfx90a, the hcu profile and buffer ops on.
"""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(bits, out):
    counter = bits.to(tl.pointer_type(tl.bfloat16))
    tl.atomic_add(counter, 1.0)
    while tl.atomic_add(counter, 0.0) < tl.full((), 3, tl.bfloat16):
        pass
    tl.store(out + tl.program_id(0), tl.atomic_add(counter, 0.0).to(tl.int32))


KERNEL = kernel
GRID = (3,)
NUM_WARPS = 4


def args():
    return {"bits": np.zeros(2, np.uint16), "out": np.zeros(3, np.int32)}


def check(a):
    assert (a["out"] == 3).all()

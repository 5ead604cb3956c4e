"""A masked volatile read is taken before the writer is let go, and a conditional uses it afterwards."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(flags, row, out, wanted, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    if tl.program_id(0) == 0:
        on = wanted > 0
        old = tl.load(row + i, mask=on, volatile=True)
        tl.atomic_xchg(flags, 1, sem="release")
        while tl.atomic_add(flags + 1, 0, sem="acquire") == 0:
            pass
        tl.store(out + i, old if on else tl.zeros([BLOCK], tl.int32))
    else:
        while tl.atomic_add(flags, 0, sem="acquire") == 0:
            pass
        tl.store(row + i, 99)
        tl.atomic_xchg(flags + 1, 1, sem="release")


KERNEL, GRID, NUM_WARPS = kernel, (2,), 2


def args():
    return {
        "flags": np.zeros(2, np.int32),
        "row": np.full(128, 7, np.int32),
        "out": np.zeros(128, np.int32),
        "wanted": 5,
        "BLOCK": 128,
    }


def check(a):
    assert (a["out"] == 7).all(), a["out"][:4]

"""A test before atomic_max reads, with .cg, at an address made from an integer. A reduction follows."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(best, tickets, x, out, offset, N: tl.constexpr):
    me = tl.atomic_add(tickets, 1, sem="relaxed")
    v = tl.load(x + me * N + tl.arange(0, N))
    cell = (best.to(tl.int64) + offset).to(tl.pointer_type(tl.int32))
    if tl.load(cell, cache_modifier=".cg") < 100 - me:
        tl.atomic_max(best + 1, 100 - me)
    tl.store(out + me, tl.sum(v))


KERNEL, GRID, NUM_WARPS = kernel, (16,), 4


def args():
    return {
        "best": np.zeros(2, np.int32),
        "tickets": np.zeros(1, np.int32),
        "x": np.ones(16 * 256, np.int32),
        "out": np.zeros(16, np.int32),
        "offset": 4,
        "N": 256,
    }


def check(a):
    assert a["best"][1] == 100 and (a["out"] == 256).all()

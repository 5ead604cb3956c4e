"""A grid barrier sits inside two counted loops with run-time bounds and uses a fresh counter on every
trip."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(counters, out, n, outer, inner):
    acc = 0
    for i in range(outer):
        for j in range(inner):
            step = i * inner + j
            tl.atomic_add(counters + step, 1)
            here = tl.atomic_add(counters + step, 0)
            while here < n:
                here = tl.atomic_add(counters + step, 0)
            acc += here * (step + 1)
    tl.store(out + tl.program_id(0), acc)


KERNEL = kernel
GRID = (3,)
NUM_WARPS = 2


def args():
    return {"counters": np.zeros(6, np.int32), "out": np.zeros(3, np.int32), "n": 3, "outer": 2, "inner": 3}


def check(a):
    assert (a["counters"] == 3).all()
    assert (a["out"] == 3 * 21).all()

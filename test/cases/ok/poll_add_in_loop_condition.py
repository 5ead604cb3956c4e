"""Grid barrier whose only poll is the acquire atomic in the while condition, with no read before the loop."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(counter, seen, n):
    tl.atomic_add(counter, 1, sem="release")
    while tl.atomic_add(counter, 0, sem="acquire") < n:
        pass
    tl.store(seen + tl.program_id(0), tl.atomic_add(counter, 0, sem="relaxed"))


KERNEL = kernel
GRID = (4,)
NUM_WARPS = 4


def args():
    return {"counter": np.zeros(1, np.int32), "seen": np.zeros(4, np.int32), "n": 4}


def check(a):
    assert a["counter"][0] == 4
    assert (a["seen"] == 4).all()

"""Everyone arrives but only odd workgroups wait: on even ones the scalar poll is masked off and its result
unused."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(counter, seen, N: tl.constexpr):
    pid = tl.program_id(0)
    waits = pid % 2 == 1
    tl.atomic_add(counter, 1, sem="release")
    here = tl.where(waits, tl.atomic_add(counter, 0, mask=waits), 99)
    while here < N:
        here = tl.where(waits, tl.atomic_add(counter, 0, mask=waits), 99)
    tl.store(seen + pid, here)


KERNEL = kernel
GRID = (6,)
NUM_WARPS = 2


def args():
    return {"counter": np.zeros(1, np.int32), "seen": np.zeros(6, np.int32), "N": 6}


def check(a):
    assert a["counter"][0] == 6
    assert a["seen"].tolist() == [99, 6] * 3

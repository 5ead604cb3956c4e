"""A barrier function is called twice; between and after the calls each workgroup reads what its neighbour
wrote."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def meet(counter, n):
    tl.debug_barrier()
    tl.atomic_add(counter, 1, sem="release")
    here = tl.atomic_add(counter, 0, sem="acquire")
    while here < n:
        here = tl.atomic_add(counter, 0, sem="acquire")
    tl.debug_barrier()


@triton.jit
def kernel(counters, first, second, out, N: tl.constexpr):
    pid = tl.program_id(0)
    right = (pid + 1) % N
    tl.store(first + pid, pid + 1)
    meet(counters, N)
    tl.store(second + pid, tl.load(first + right) * 10)
    meet(counters + 1, N)
    tl.store(out + pid, tl.load(second + right))


KERNEL = kernel
GRID = (4,)
NUM_WARPS = 2


def args():
    return {
        "counters": np.zeros(2, np.int32),
        "first": np.zeros(4, np.int32),
        "second": np.zeros(4, np.int32),
        "out": np.zeros(4, np.int32),
        "N": 4,
    }


def check(a):
    assert (a["counters"] == 4).all()
    assert a["out"].tolist() == [30, 40, 10, 20]

"""A call whose pointers come from one argument. With buffer ops, Triton 3.2 makes it twice."""

import numpy as np
import triton
import triton.language as tl


@triton.jit(noinline=True)
def count(first, second):
    tl.atomic_add(first, 1)
    tl.atomic_add(second, 10)


@triton.jit
def count_unless_first(first, second, i):
    """Its early return keeps it from being inlined in a loop."""
    if i == 0:
        return
    tl.atomic_add(first, 100)
    tl.atomic_add(second, 1000)


@triton.jit
def one_pointer_twice(cells, n):
    count(cells, cells)
    for i in range(n):
        count_unless_first(cells, cells + 1, i)
        count(cells + 1, cells + 2)
        count(cells, cells + 2)


KERNEL, GRID, NUM_WARPS = one_pointer_twice, (2,), 4


def args():
    return dict(cells=np.zeros(3, np.int32), n=3)


def check(a):
    assert a["cells"].tolist() == [428, 4006, 120], a["cells"]

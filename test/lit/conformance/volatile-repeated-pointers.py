"""Symptom: the compiler aborts on a volatile load whose pointers repeat.
Rule: each element gets a value, also where one thread holds the same pointer several times.
Change: The volatile path of `LoadOpConversion`, in MetaX's LoadStoreOpToLLVM.cpp, must repeat the values
    as the other paths do.
"""

# RUN: %if executor %{ FileCheck %s --check-prefix=SIM < %outcome %}
# RUN: %if !executor %{ FileCheck %s --check-prefix=IR < %effects %}
# SIM: {{^}}ok
# IR: global load, volatile

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(cells, out):
    i = tl.arange(0, 1024)
    tl.store(out + i, tl.load(cells + tl.zeros([1024], tl.int32), volatile=True) + i)


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4


def args():
    return dict(cells=np.full(1, 7, np.int32), out=np.zeros(1024, np.int32))


def check(a):
    assert (a["out"] == 7 + np.arange(1024)).all()

"""Symptom: a CAS on a small tensor is won and lost at once, or by nobody.
Rule: where several threads hold an element, one of them runs the CAS and all get its result.
Change: The tensor branch of `AtomicCASOpConversion` in LoadStoreOpToLLVM.cpp must run under the predicate
    for redundant threads, and pass the result on through shared memory.
"""

# RUN: %if executor %{ FileCheck %s --check-prefix=SIM < %outcome %}
# RUN: %if !executor %{ FileCheck %s --check-prefix=IR < %effects %}
# SIM: {{^}}ok
# IR: atomic
# IR: shared store
# IR: barrier
# IR: shared load

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(cells, old):
    i = tl.arange(0, 4)
    was = tl.atomic_cas(cells + i, tl.zeros([4], tl.int32), i + 1, scope="sys")
    tl.store(old + tl.arange(0, 256), tl.sum(was))


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4


def args():
    return dict(cells=np.zeros(4, np.int32), old=np.ones(256, np.int32))


def check(a):
    assert (a["cells"] == [1, 2, 3, 4]).all() and not a["old"].any()

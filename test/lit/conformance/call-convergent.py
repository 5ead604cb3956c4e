"""Symptom: a kernel hangs in a `noinline` function that stands between two scalar atomics.
Rule: all lanes of a wave make a call together. LLVM copies a call onto both sides of a branch on the
    thread id, unless the callee is `convergent` or inlined.
Change: Mark each function that is not a kernel `convergent`, in `FuncOpConversion`.
"""

# REQUIRES: wave64
# RUN: %if executor %{ FileCheck %s --check-prefix=SIM < %outcome %}
# RUN: %if !executor %{ FileCheck %s --check-prefix=IR < %effects %}
# SIM: {{^}}ok
# IR-NOT: may be copied
# IR:     atomic{{.*}} in a loop

import numpy as np
import triton
import triton.language as tl


@triton.jit(noinline=True)
def wait_for(arrived, n):
    while tl.atomic_add(arrived, 0) < n:
        pass


@triton.jit
def kernel(arrived, left, n):
    tl.atomic_add(arrived, 1)
    wait_for(arrived, n)
    tl.atomic_add(left, 1, sem="relaxed")


KERNEL, GRID, NUM_WARPS = kernel, (3,), 4


def args():
    return dict(arrived=np.zeros(1, np.int32), left=np.zeros(1, np.int32), n=3)


def check(a):
    assert a["left"][0] == 3

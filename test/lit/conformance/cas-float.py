"""Symptom: a CAS on a float does not compile.
Rule: a CAS compares and swaps the bits of a float.
Change: `AtomicCASOpConversion` in LoadStoreOpToLLVM.cpp must cast floats to integers, since `llvm.cmpxchg`
    takes none.
"""

# RUN: %if executor %{ FileCheck %s --check-prefix=SIM < %outcome %}
# RUN: %if !executor %{ FileCheck %s --check-prefix=IR < %effects %}
# SIM: {{^}}ok
# IR: atomic

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(cell, old):
    tl.store(old, tl.atomic_cas(cell, 1.0, 2.0))


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4


def args():
    return dict(cell=np.ones(1, np.float32), old=np.zeros(1, np.float32))


def check(a):
    assert a["cell"][0] == 2 and a["old"][0] == 1

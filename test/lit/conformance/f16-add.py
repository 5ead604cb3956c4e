"""Symptom: an `atomic_add` on a row of float16 does not compile.
Rule: an atomic on neighbouring float16 values compiles, and updates each of them.
Change: The branch of `AtomicRMWOpConversion` for a vector of two, in MetaX's LoadStoreOpToLLVM.cpp, must
    build the pair, or make one atomic for each element.
"""

# RUN: %if executor %{ FileCheck %s --check-prefix=SIM < %outcome %}
# RUN: %if !executor %{ FileCheck %s --check-prefix=IR < %llir %}
# SIM: {{^}}ok
# IR: {{atomicrmw fadd .*<2 x half>|(atomicrmw fadd.*[[:space:]](.*[[:space:]])*.*atomicrmw fadd)|f16x2}}

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(row, total):
    i = tl.arange(0, 128)
    tl.atomic_add(total + i, tl.load(row + i))


KERNEL, GRID, NUM_WARPS = kernel, (2,), 1


def args():
    return dict(row=np.arange(128, dtype=np.float16), total=np.zeros(128, np.float16))


def check(a):
    assert (a["total"] == 2 * a["row"]).all()

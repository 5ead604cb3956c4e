"""Symptom: the result of an atomic on a small tensor is garbage in most threads.
Rule: each thread that holds an element gets the atomic's result for it.
Change: `AtomicRMWOpConversion` and `BufferAtomicRMWOpConversion` in LoadStoreOpToLLVM.cpp must pass the
    result on through shared memory.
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
def kernel(bins, out):
    old = tl.atomic_add(bins + tl.arange(0, 16), 1, sem="relaxed")
    tl.store(out + tl.arange(0, 256), tl.sum(old))


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4
AMD_CHIP = "gfx942"


def args():
    return dict(bins=np.arange(16, dtype=np.int32), out=np.zeros(256, np.int32))


def check(a):
    assert (a["out"] == 120).all()

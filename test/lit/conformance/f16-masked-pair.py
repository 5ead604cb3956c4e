"""Symptom: a masked float16 `atomic_add` changes a cell too many, or too few.
Rule: each element of an atomic obeys its own mask.
Change: `AtomicRMWOpConversion` in LoadStoreOpToLLVM.cpp must pair two neighbours only if the mask's
    alignment is at least 2.
"""

# RUN: %if executor %{ FileCheck %s --check-prefix=SIM < %outcome %}
# RUN: %if !executor %{ FileCheck %s --check-prefix=IR < %audit %}
# SIM: {{^}}ok
# IR: masked-pair: clear

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(row, total, width):
    i = tl.arange(0, 1024)
    tl.atomic_add(total + i, tl.load(row + i), mask=i < width, sem="relaxed")


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4


def args():
    return dict(row=np.ones(1024, np.float16), total=np.zeros(1024, np.float16), width=777)


def check(a):
    assert (a["total"] == (np.arange(1024) < 777)).all()

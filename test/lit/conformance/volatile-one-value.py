"""Symptom: the waves of one program disagree on a branch, or hang at a barrier.
Rule: a scalar has one value in all waves, even if the memory that it came from is changing.
Change: In `LoadOpConversion`, let one wave make a volatile scalar load and pass the value through shared
    memory. The allocation analysis must give the load a slot.
"""

# RUN: %if executor %{ FileCheck %s --check-prefix=SIM < %outcome %}
# RUN: %if !executor %{ FileCheck %s --check-prefix=IR < %effects %}
# SIM: {{^}}ok
# IR: global load
# IR: shared store
# IR: barrier
# IR: shared load
# IR: global store

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(counter, seen):
    tl.atomic_add(counter, 1, sem="relaxed")
    tl.store(seen + tl.program_id(0) * 256 + tl.arange(0, 256), tl.load(counter, volatile=True))


KERNEL, GRID, NUM_WARPS = kernel, (4,), 4


def args():
    return dict(counter=np.zeros(1, np.int32), seen=np.zeros((4, 256), np.int32))


def check(a):
    assert (a["seen"] == a["seen"][:, :1]).all()

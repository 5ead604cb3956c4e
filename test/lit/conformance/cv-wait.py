"""Symptom: a wait on a `.cv` load does not wait, or hangs.
Rule: a `.cv` load that a loop waits on reads memory each time.
Change: `LoadOp::getEffects` in lib/Dialect/Triton/IR/Ops.cpp must treat `.cv` as volatile, or the loop is
    deleted. `LoadOpConversion` must do so too.
"""

# RUN: FileCheck %s < %effects
# RUN: %if executor %{ FileCheck %s --check-prefix=SIM < %outcome %}
# CHECK: {{(global load, volatile|atomic).*}} in a loop
# SIM: {{^}}ok

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(arrived, seen, n):
    tl.atomic_add(arrived, 1, sem="relaxed")
    while tl.load(arrived, cache_modifier=".cv") < n:
        pass
    tl.store(seen + tl.program_id(0), tl.atomic_add(arrived, 0, sem="relaxed"))


KERNEL, GRID, NUM_WARPS = kernel, (3,), 1


def args():
    return dict(arrived=np.zeros(1, np.int32), seen=np.zeros(3, np.int32), n=3)


def check(a):
    assert (a["seen"] == 3).all()

"""Symptom: a wait on a volatile load hangs.
Rule: a volatile load reads memory each time that it is reached.
Change: `LoadOpConversion` in LoadStoreOpToLLVM.cpp must pass `isVolatile` on to the LLVM load.
"""

# RUN: FileCheck %s --check-prefix=AUDIT < %audit
# RUN: %if executor %{ FileCheck %s --check-prefix=SIM < %outcome %}
# AUDIT-DAG: lost-volatile: clear
# AUDIT-DAG: endless-loop: clear
# SIM: {{^}}ok

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(arrived, done, n):
    tl.atomic_add(arrived, 1, sem="relaxed")
    while tl.load(arrived, volatile=True) < n:
        pass
    tl.store(done + tl.program_id(0), 1)


KERNEL, GRID, NUM_WARPS = kernel, (3,), 1


def args():
    return dict(arrived=np.zeros(1, np.int32), done=np.zeros(3, np.int32), n=3)


def check(a):
    assert a["done"].all()

"""Symptom: a wait on a tensor of flags hangs, though one on a scalar works.
Rule: a volatile load reads memory each time that it is reached, also where a buffer load could stand in
    for it.
Change: `ConvertTritonLoadToBufferLoad` in ConvertToBufferOps.cpp must leave a volatile load alone, or keep
    the flag.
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
def kernel(flags, done):
    tl.atomic_xchg(flags + tl.program_id(0), 1, sem="relaxed")
    while tl.min(tl.load(flags + tl.arange(0, 4), volatile=True)) == 0:
        pass
    tl.store(done + tl.program_id(0), 1)


KERNEL, GRID, NUM_WARPS = kernel, (4,), 1


def args():
    return dict(flags=np.zeros(4, np.int32), done=np.zeros(4, np.int32))


def check(a):
    assert a["done"].all()

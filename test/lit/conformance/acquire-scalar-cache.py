"""Symptom: a scalar that is read after an acquire is stale, so a counter under a lock loses updates.
Rule: no load after an acquire goes through the scalar cache, which an acquire does not refresh.
Change: A lowering that makes a relaxed atomic and a fence of an acquire, as a predicated
    `AtomicCASOpConversion` does, must also emit something that LLVM takes to write memory, such as empty
    assembly that clobbers it.
"""

# REQUIRES: amdgpu
# RUN: FileCheck %s --check-prefix=AUDIT < %audit
# RUN: %if executor %{ FileCheck %s --check-prefix=SIM < %outcome %}
# AUDIT: scalar-cache-load: clear
# SIM: {{^}}ok

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(work):
    while tl.atomic_cas(work, 0, 1) == 1:
        pass
    tl.store(work + 1, tl.load(work + 1) + 1)
    tl.debug_barrier()
    tl.atomic_xchg(work, 0)


KERNEL, GRID, NUM_WARPS = kernel, (8,), 4


def args():
    return dict(work=np.zeros(2, np.int32))


def check(a):
    assert a["work"][1] == 8

"""Symptom: a program that has seen a flag reads old data.
Rule: a scalar release follows the earlier stores of all its program's waves, and not only those of the
    thread that runs it.
Change: `AtomicRMWOpConversion` and `AtomicCASOpConversion` in LoadStoreOpToLLVM.cpp must put a barrier
    before a release.
"""

# RUN: FileCheck %s --check-prefix=AUDIT < %audit
# RUN: %if executor %{ FileCheck %s --check-prefix=SIM < %outcome %}
# AUDIT: uncovered-release: clear
# SIM: {{^}}ok

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(rows, arrived, copies, n):
    me, lane = tl.program_id(0), tl.arange(0, 256)
    tl.store(rows + me * 256 + lane, 1)
    tl.atomic_add(arrived, 1, sem="release")
    while tl.atomic_add(arrived, 0) < n:
        pass
    tl.debug_barrier()
    tl.store(copies + me * 256 + lane, tl.load(rows + (me + 1) % n * 256 + lane))


KERNEL, GRID, NUM_WARPS = kernel, (4,), 4
RACES = True


def args():
    return dict(
        rows=np.zeros(1024, np.int32), arrived=np.zeros(1, np.int32), copies=np.zeros(1024, np.int32), n=4
    )


def check(a):
    assert a["copies"].all()

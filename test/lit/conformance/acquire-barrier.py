"""Symptom: data is stale after an acquire whose result is not used.
Rule: a scalar acquire precedes the later loads of all its program's waves, and not only those of the
    thread that runs it.
Change: `AtomicRMWOpConversion` and `AtomicCASOpConversion` in LoadStoreOpToLLVM.cpp must put a barrier
    after an acquire.
"""

# RUN: %if executor %{ FileCheck %s --check-prefix=SIM < %outcome %}
# RUN: %if !executor %{ FileCheck %s --check-prefix=IR < %effects %}
# SIM: {{^}}ok
# IR:     acquire
# IR-NOT: global load
# IR:     barrier
# IR:     global load

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(rows, arrived, copies, n):
    me, lane = tl.program_id(0), tl.arange(0, 256)
    tl.store(rows + me * 256 + lane, 1)
    tl.debug_barrier()
    tl.atomic_add(arrived, 1, sem="release")
    while tl.atomic_or(arrived, 0, sem="relaxed") < n:
        pass
    tl.atomic_add(arrived, 1, sem="acquire")
    tl.store(copies + me * 256 + lane, tl.load(rows + (me + 1) % n * 256 + lane))


KERNEL, GRID, NUM_WARPS = kernel, (4,), 4
RACES = True


def args():
    return dict(
        rows=np.zeros(1024, np.int32), arrived=np.zeros(1, np.int32), copies=np.zeros(1024, np.int32), n=4
    )


def check(a):
    assert a["copies"].all()

"""Symptom: slow waves get the next atomic's result in place of this one's.
Rule: a barrier stands between one use of shared memory and the next that overwrites it.
Change: The filter in `MembarAnalysis::update` that leaves out the barrier between two atomics must do so
    only if neither has scratch memory.
"""

# RUN: %if executor %{ FileCheck %s --check-prefix=SIM < %outcome %}
# RUN: %if !executor %{ FileCheck %s --check-prefix=IR < %effects %}
# SIM: {{^}}ok
# IR:     atomic
# IR-NOT: no barrier since
# IR:     global store

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(counters, out):
    first = tl.atomic_add(counters, 1, sem="relaxed")
    second = tl.atomic_add(counters + 1, 1, sem="relaxed")
    tl.store(out + tl.arange(0, 256), first - second)


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4
RACES = True


def args():
    return dict(counters=np.array([9, 2], np.int32), out=np.zeros(256, np.int32))


def check(a):
    assert (a["out"] == 7).all()

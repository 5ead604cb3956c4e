"""Symptom: a CAS with several elements a thread does not compile.
Rule: a tensor CAS runs for each element, however many a thread holds.
Change: The tensor branch of `AtomicCASOpConversion` in LoadStoreOpToLLVM.cpp must make one `cmpxchg` for
    each element, and take field 0 of each.
"""

# RUN: %if executor %{ FileCheck %s --check-prefix=SIM < %outcome %}
# RUN: %if !executor %{ FileCheck %s --check-prefix=IR < %effects %}
# SIM: {{^}}ok
# IR-COUNT-2: atomic

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(cells, old):
    i = tl.arange(0, 128)
    tl.store(old + i, tl.atomic_cas(cells + i, tl.zeros([128], tl.int32), i + 1, scope="sys"))


KERNEL, GRID, NUM_WARPS = kernel, (1,), 1


def args():
    return dict(cells=np.zeros(128, np.int32), old=np.ones(128, np.int32))


def check(a):
    assert (a["cells"] == np.arange(128) + 1).all() and not a["old"].any()

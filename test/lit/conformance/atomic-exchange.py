"""Symptom: a tensor `atomic_xchg` does not compile.
Rule: an exchange compiles, also where a buffer atomic could stand in for it.
Change: `BufferEmitter::emitAtomicRMW` must ask for the intrinsic `swap`, not `exch`.
"""

# REQUIRES: amdgpu
# RUN: %if executor %{ FileCheck %s --check-prefix=SIM < %outcome %}
# RUN: %if !executor %{ FileCheck %s --check-prefix=IR < %effects %}
# SIM: {{^}}ok
# IR: atomic

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(flags):
    tl.atomic_xchg(flags + tl.arange(0, 256), 1)


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4
AMD_CHIP = "gfx942"


def args():
    return dict(flags=np.zeros(256, np.int32))


def check(a):
    assert (a["flags"] == 1).all()

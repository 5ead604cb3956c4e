"""Symptom: the result of an atomic on a small tensor is overwritten by the reduction after it.
Rule: a barrier stands between one use of shared memory and the next that overwrites it. A buffer atomic's
    result passes through it too.
Change: HCU's TritonGPUToLLVM.cpp must give the barrier analysis the real scratch sizes,
    `HCUAllocationAnalysisScratchSizeFn`.
"""

# REQUIRES: amdgpu && executor
# RUN: FileCheck %s --check-prefix=SIM < %outcome
# SIM: {{^}}ok

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(bins, before, ones, out):
    few, many = tl.arange(0, 16), tl.arange(0, 512)
    tl.store(before + few, tl.atomic_add(bins + few, 1, sem="relaxed"))
    tl.store(out + many, tl.sum(tl.load(ones + many)))


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4
RACES = True
AMD_CHIP = "gfx942"


def args():
    return dict(
        bins=np.full(16, 100, np.int32),
        before=np.zeros(16, np.int32),
        ones=np.ones(512, np.int32),
        out=np.zeros(512, np.int32),
    )


def check(a):
    assert (a["before"] == 100).all() and (a["out"] == 512).all()

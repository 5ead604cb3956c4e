"""Symptom: lanes disagree on the result of a short `tl.cumsum`, and part at a branch on it.
Rule: each thread that holds an element of a scan's result has the same value for it.
Change: `warpScan` in ScanOpToLLVM.cpp must take the lane's number modulo the axis's length, as Triton 3.3
    does.
"""

# REQUIRES: executor
# RUN: FileCheck %s --check-prefix=SIM < %outcome
# SIM: {{^}}ok

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(counts, out):
    tl.atomic_cas(counts + 8, 0, 1)
    sums = tl.cumsum(tl.load(counts + tl.arange(0, 8)), 0)
    tl.store(out + tl.arange(0, 64), tl.min(sums))


KERNEL, GRID, NUM_WARPS = kernel, (1,), 1


def args():
    return dict(counts=np.ones(9, np.int32), out=np.zeros(64, np.int32))


def check(a):
    assert (a["out"] == 1).all()

"""Symptom: a float `atomic_max` ignores an operand of -0.0.
Rule: -0.0 is greater than every negative number.
Change: `atomic_max` and `atomic_min` in python/triton/language/semantic.py must choose their path by the
    sign bit, and not by `value >= 0`.
"""

# REQUIRES: executor
# RUN: FileCheck %s --check-prefix=SIM < %outcome
# SIM: {{^}}ok

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(top, x):
    i = tl.arange(0, 64)
    tl.atomic_max(top + i, tl.load(x + i))


KERNEL, GRID, NUM_WARPS = kernel, (1,), 1


def args():
    return dict(top=np.full(64, -3, np.float32), x=np.full(64, -0.0, np.float32))


def check(a):
    assert (a["top"] == 0).all()

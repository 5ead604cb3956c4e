"""Symptom: a signed `atomic_max` or `atomic_min` prefers negative numbers.
Rule: lanes that combine their operands before an atomic compare them as the atomic would.
Change: `AtomicRMWEmitter::atomicIntraWaveReduce` must take the signed maximum and minimum for the signed
    operations.
"""

# REQUIRES: amdgpu && executor
# RUN: FileCheck %s --check-prefix=SIM < %outcome
# SIM: {{^}}ok

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(out, rows, x):
    r, c = tl.arange(0, 256)[:, None], tl.arange(0, 4)[None, :]
    tl.atomic_max(out + tl.load(rows + r).to(tl.int64) * 4 + c, tl.load(x + r * 4 + c), sem="relaxed")


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4
AMD_CHIP = "gfx942"


def args():
    return dict(
        out=np.full(8, -1000, np.int32),
        rows=np.arange(256, dtype=np.int32) // 128,
        x=np.arange(1024, dtype=np.int32) * 7 % 101 - 50,
    )


def check(a):
    assert (a["out"] == a["x"].reshape(2, 128, 4).max(1).ravel()).all()

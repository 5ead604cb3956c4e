"""Symptom: a `tl.dot` reads operands that are not yet in shared memory.
Rule: each wave finishes its stores to shared memory before the barrier that hands them over.
Change: Where the lowering emits a bare `s_barrier`, as Hygon's 3.0 does for a dot's operands, it must emit
    `gpu.barrier`, or wait for `lgkmcnt(0)` first.
"""

# REQUIRES: amdgpu && executor
# RUN: FileCheck %s --check-prefix=SIM < %outcome
# SIM: {{^}}ok

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(lock, tile, out):
    cell = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    square = tl.load(tile + cell)
    tl.store(out + cell, tl.dot(square, square))
    tl.atomic_xchg(lock, 1, sem="release")


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4
RACES = True


def args():
    return dict(lock=np.zeros(1, np.int32), tile=np.ones(1024, np.float16), out=np.zeros(1024, np.float32))


def check(a):
    assert (a["out"] == 32).all()

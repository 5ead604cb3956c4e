"""Symptom: data is stale after a tensor atomic with `sem="acquire"` or `"release"`.
Rule: a release has its fence before it, and an acquire after it, also as a buffer atomic.
Change: `getOrderingFlags` in LoadStoreOpToLLVM.cpp returns its two flags in one order, and `emitFence`
    takes them in the other.
"""

# REQUIRES: amdgpu
# RUN: FileCheck %s --check-prefix=AUDIT < %audit
# AUDIT: swapped-fences: clear

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(rows, ready, seen):
    lane = tl.arange(0, 256)
    tl.store(rows + lane, 1)
    tl.atomic_add(ready + lane, 1, sem="release")
    tl.store(seen + lane, tl.atomic_add(ready + 256 + lane, 1, sem="acquire"))


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4
AMD_CHIP = "gfx942"


def args():
    return dict(rows=np.zeros(256, np.int32), ready=np.zeros(512, np.int32), seen=np.zeros(256, np.int32))


def check(a):
    assert a["ready"].all() and not a["seen"].any()

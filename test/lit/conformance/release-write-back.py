"""Symptom: on gfx942, a flag overtakes the data that it announces.
Rule: a release waits for its write-back of the L2 cache, also when the wave has no other access
    outstanding.
Change: It is in LLVM's `SIInsertWaitcnts`, which must count `buffer_wbl2` as an access. Take a later LLVM.
"""

# REQUIRES: amd
# RUN: FileCheck %s --check-prefix=AUDIT < %audit
# AUDIT: unawaited-write-back: clear

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(row, ready, n):
    lane = tl.arange(0, 256)
    tl.store(row + lane, 1)
    tl.debug_barrier()
    tl.atomic_xchg(ready + tl.load(ready + n), 1, sem="release")


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4
AMD_CHIP = "gfx942"


def args():
    return dict(row=np.zeros(256, np.int32), ready=np.zeros(4, np.int32), n=3)


def check(a):
    assert a["row"].all() and a["ready"][0] == 1

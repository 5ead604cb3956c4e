"""Symptom: a program that has seen a flag reads old data, though a barrier stands before the release.
Rule: each wave waits for its own stores before the barrier that precedes a release. From gfx928 on,
    `s_barrier` does not.
Change: Make each wave wait for `vmcnt(0)` before that barrier, in `AtomicRMWOpConversion` and
    `AtomicCASOpConversion`, or in `addWaitCntHCU`.
"""

# REQUIRES: hcu && executor
# RUN: FileCheck %s --check-prefix=SIM < %outcome
# SIM: {{^}}ok

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(rows, arrived, copies, n):
    me, lane = tl.program_id(0), tl.arange(0, 256)
    tl.store(rows + me * 256 + lane, 1)
    tl.debug_barrier()
    tl.atomic_add(arrived, 1, sem="release")
    while tl.atomic_add(arrived, 0) < n:
        pass
    tl.debug_barrier()
    tl.store(copies + me * 256 + lane, tl.load(rows + (me + 1) % n * 256 + lane))


KERNEL, GRID, NUM_WARPS = kernel, (4,), 4
RACES = True


def args():
    return dict(
        rows=np.zeros(1024, np.int32), arrived=np.zeros(1, np.int32), copies=np.zeros(1024, np.int32), n=4
    )


def check(a):
    assert a["copies"].all()

"""Symptom: `tle.extract_tile` overwrites an atomic's result before slow waves have read it.
Rule: a barrier stands between one use of shared memory and the next that overwrites it.
Change: HCU's TritonGPUToLLVM.cpp must give the barrier analysis the real scratch sizes,
    `HCUAllocationAnalysisScratchSizeFn`.
"""

# REQUIRES: hcu && executor
# RUN: FileCheck %s --check-prefix=SIM < %outcome
# SIM: {{^}}ok

import numpy as np
import triton
import triton.experimental.tle.language as tle
import triton.language as tl


@triton.jit
def kernel(tickets, tile, out, which):
    lane = tl.arange(0, 256)
    ticket = tl.atomic_add(tickets, 1)
    tl.store(tile + lane, tle.extract_tile(tl.arange(0, 512) + 100, index=which, tile_shape=[256]))
    tl.store(out + lane, ticket)


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4
RACES = True


def args():
    return dict(
        tickets=np.full(1, 7, np.int32), tile=np.zeros(256, np.int32), out=np.zeros(256, np.int32), which=0
    )


def check(a):
    assert (a["tile"] == np.arange(256) + 100).all() and (a["out"] == 7).all()

"""Symptom: a loop that waits for each tile multiplies tiles that are not there yet.
Rule: no load moves ahead of an acquire, not even into an earlier iteration.
Change: The pipeliner must skip a loop that holds an acquire: see `isSafeToPipeline` on HCU, and
    PipelineMACABasic.cpp on MetaX.
"""

# RUN: FileCheck %s < %effects
# CHECK-NOT: global load
# CHECK:     acquire
# CHECK:     global load

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(tiles, turn, out, count):
    cell = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    total = tl.zeros([32, 32], tl.float32)
    for step in range(count):
        tl.atomic_add(turn, 1, sem="acquire")
        total += tl.dot(tl.load(tiles + step * 2048 + cell), tl.load(tiles + step * 2048 + 1024 + cell))
    tl.store(out + cell, total)


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4


def args():
    return dict(
        tiles=np.ones(6144, np.float16), turn=np.zeros(1, np.int32), out=np.zeros(1024, np.float32), count=3
    )


def check(a):
    assert (a["out"] == 96).all()

"""Symptom: a volatile load in a pipelined loop is read early, or from a stale cache.
Rule: a volatile load is made in its own iteration, and stays volatile.
Change: The pipeliner must not take a volatile load: see `isSafeToPipeline` on HCU, and
    PipelineMACABasic.cpp on MetaX.
"""

# RUN: FileCheck %s --check-prefix=AUDIT < %audit
# RUN: FileCheck %s < %effects
# AUDIT: lost-volatile: clear
# CHECK-NOT: global load
# CHECK:     global load, volatile, in a loop
# CHECK-NOT: global load{{(, in a loop)?$}}

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(tiles, out, count):
    cell = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    total = tl.zeros([32, 32], tl.float32)
    for step in tl.range(count, num_stages=2):
        left = tl.load(tiles + step * 2048 + cell, volatile=True)
        total += tl.dot(left, tl.load(tiles + step * 2048 + 1024 + cell, volatile=True))
    tl.store(out + cell, total)


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4


def args():
    return dict(tiles=np.ones(6144, np.float16), out=np.zeros(1024, np.float32), count=3)


def check(a):
    assert (a["out"] == 96).all()

"""Symptom: a sum is wrong if a pipelined `tl.dot` loop follows it.
Rule: a barrier stands between one use of shared memory and the next that overwrites it. The pipeliner's
    first stores are such a use.
Change: MetaX's Membar.cpp must check a store that is marked `intrinsic` against earlier uses of shared
    memory, other than loads of its own buffer.
"""

# RUN: %if executor %{ FileCheck %s --check-prefix=SIM < %outcome %}
# RUN: %if !executor %{ FileCheck %s --check-prefix=IR < %effects %}
# SIM: {{^}}ok
# IR:     global store
# IR-NOT: no barrier since
# IR:     in a loop

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(done, ones, tiles, out, count):
    scale = tl.sum(tl.load(ones + tl.arange(0, 256)))
    tl.store(ones + 256, scale)
    cell = tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :]
    total = tl.zeros([64, 64], tl.float32)
    for step in range(count):
        total += tl.dot(tl.load(tiles + step * 8192 + cell), tl.load(tiles + step * 8192 + 4096 + cell))
    tl.store(out + cell, total * scale)
    tl.atomic_xchg(done, 1, sem="release")


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4
RACES = True


def args():
    return dict(
        done=np.zeros(1, np.int32),
        ones=np.ones(257, np.float32),
        tiles=np.ones(3 * 8192, np.float16),
        out=np.zeros(4096, np.float32),
        count=3,
    )


def check(a):
    assert (a["out"] == 256 * 3 * 64).all()

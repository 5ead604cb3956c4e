"""Symptom: a wait on `atomic_add(p, 0, sem="acquire")` hangs on PPU.
Rule: on PPU, an acquire poll stays an atomic. As a load, it was seen never to get the update.
Change: `AtomicRMWOpConversion::isPromotableToTIXLD` must promote only a relaxed atomic.
"""

# REQUIRES: ppu
# RUN: FileCheck %s --check-prefix=AUDIT < %audit
# AUDIT: acquire-poll: clear

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(arrived, n):
    tl.atomic_add(arrived, 1, sem="release")
    while tl.atomic_add(arrived, 0, sem="acquire") < n:
        pass


KERNEL, GRID, NUM_WARPS = kernel, (3,), 4


def args():
    return dict(arrived=np.zeros(1, np.int32), n=3)


def check(a):
    assert a["arrived"][0] == 3

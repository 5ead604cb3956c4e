"""Symptom: a wait's deadline is tested against garbage.
Rule: the clock's answer has arrived before it is used. It comes through scalar memory, which `lgkmcnt`
    counts.
Change: `memrealtime` in the backend's language/hip/utils.py must wait for `lgkmcnt(0)`, not `vmcnt(0)`.
"""

# REQUIRES: amdgpu
# RUN: FileCheck %s < %assembly
# CHECK:     s_memrealtime {{s\[}}[[#LOW:]]:
# CHECK-NOT: {{s\[?}}[[#LOW]]{{[^0-9]}}
# CHECK:     s_waitcnt {{.*}}lgkmcnt(0)
# CHECK:     {{s\[?}}[[#LOW]]{{[^0-9]}}

import numpy as np
import triton
import triton.language as tl
from triton.language.extra.hip import memrealtime


@triton.jit
def kernel(turn, times):
    while tl.atomic_add(turn, 0) != 0:
        pass
    tl.store(times, memrealtime() | 1)


KERNEL, GRID, NUM_WARPS = kernel, (1,), 1


def args():
    return dict(turn=np.zeros(1, np.int32), times=np.zeros(1, np.int64))


def check(a):
    assert a["times"][0] != 0

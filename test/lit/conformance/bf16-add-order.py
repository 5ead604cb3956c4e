"""Symptom: a bfloat16 `atomic_add` with `sem="release"` publishes nothing.
Rule: an atomic has the order that was asked for, whatever its type.
Change: The bfloat16 branch of `AtomicRMWOpConversion`, in MetaX's LoadStoreOpToLLVM.cpp, calls an
    intrinsic that has no order. It must put fences around it.
"""

# RUN: FileCheck %s < %effects
# CHECK: global store
# CHECK: release

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(row, total):
    tl.store(row + tl.arange(0, 256), 1)
    tl.debug_barrier()
    tl.atomic_add(total.to(tl.pointer_type(tl.bfloat16)), 1.0, sem="release")


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4


def args():
    return dict(row=np.zeros(256, np.int32), total=np.zeros(2, np.uint16))


def check(a):
    assert a["row"].all() and a["total"].tolist() == [0x3F80, 0]

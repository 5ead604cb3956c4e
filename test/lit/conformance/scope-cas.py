"""Symptom: a lock with `scope="sys"` does not exclude another card or the CPU.
Rule: a scalar CAS has at least the scope that was asked for.
Change: The scalar branch of `AtomicCASOpConversion` in LoadStoreOpToLLVM.cpp must use the op's scope and
    order.
"""

# RUN: FileCheck %s < %llir
# CHECK: {{cmpxchg [^"]*($|"(system|one-as)")|atom\..*sys}}

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(lock, seen):
    tl.store(seen, tl.atomic_cas(lock, 0, 1, scope="sys"))


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4


def args():
    return dict(lock=np.zeros(1, np.int32), seen=np.ones(1, np.int32))


def check(a):
    assert a["lock"][0] == 1 and a["seen"][0] == 0

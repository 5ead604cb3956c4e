"""Symptom: a flag that is raised with `scope="sys"` does not publish data to another card or the CPU.
Rule: an atomic has at least the scope that was asked for.
Change: `AtomicRMWOpConversion` in LoadStoreOpToLLVM.cpp must use the op's scope.
"""

# RUN: FileCheck %s < %llir
# CHECK: {{atomicrmw [^"]*($|"(system|one-as)")|atom\..*sys}}

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(flag):
    tl.atomic_add(flag, 1, sem="release", scope="sys")


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4


def args():
    return dict(flag=np.zeros(1, np.int32))


def check(a):
    assert a["flag"][0] == 1

"""Symptom: a wait that polls a scalar atomic hangs, or a lock does not exclude.
Rule: all lanes of a wave enter a loop at the same block. The atomic before the loop and the one at its end
    both branch on the thread id, so they must not be merged.
Change: On HCU, `ConvertBuiltinFuncToLLVM` and the pass in LibDeviceToLLVM.cpp must not simplify regions
    aggressively. On MetaX, drop `--convert-linalg-to-parallel-loops` from the options of `mlir_opt`. The
    lasting cure is a form with no such branch, in `AtomicRMWOpConversion`.
"""

# RUN: FileCheck %s --check-prefix=AUDIT < %audit
# RUN: %if executor %{ FileCheck %s --check-prefix=SIM < %outcome %}
# AUDIT-DAG: irreducible-loop: clear
# AUDIT-DAG: divergent-barrier: clear
# SIM: {{^}}ok

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(counter, out, n):
    tl.atomic_add(counter, 1)
    seen = tl.atomic_add(counter, 0)
    while seen < n:
        seen = tl.atomic_add(counter, 0)
    tl.store(out + tl.program_id(0) * 256 + tl.arange(0, 256), seen)


KERNEL, GRID, NUM_WARPS = kernel, (3,), 4


def args():
    return dict(counter=np.zeros(1, np.int32), out=np.zeros(768, np.int32), n=3)


def check(a):
    assert (a["out"] == 3).all()

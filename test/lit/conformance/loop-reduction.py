"""Symptom: a loop that a reduction steers hangs, or gives wrong values. It needs no atomic.
Rule: all lanes of a wave enter a loop at the same block. A reduction branches on the thread id too.
Change: On HCU, `ConvertBuiltinFuncToLLVM` and the pass in LibDeviceToLLVM.cpp must not simplify regions
    aggressively. On MetaX, drop `--convert-linalg-to-parallel-loops` from the options of `mlir_opt`.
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
def kernel(x, steps, n):
    lane = tl.arange(0, 256)
    count = 0
    top = tl.max(tl.load(x + lane, mask=lane < n, other=0))
    while top > 0:
        tl.store(x + lane, tl.load(x + lane) - 1, mask=lane < n)
        tl.debug_barrier()
        count += 1
        top = tl.max(tl.load(x + lane, mask=lane < n, other=0))
    tl.store(steps + lane, count)


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4


def args():
    return dict(x=np.arange(256, dtype=np.int32) // 50, steps=np.zeros(256, np.int32), n=200)


def check(a):
    assert (a["steps"] == 3).all()

# RUN: env TRITON_HCU_FIX_PROFILE=nvidia=ppu %emit %s sm80 ptx | FileCheck %s --implicit-check-not=ld.global
# RUN: %emit %s sm80 ptx | FileCheck %s --check-prefix=STOCK
"""NVIDIA's backend stands in for PPU's: it makes the same load of the poll."""

import triton
import triton.language as tl

SIGNATURE = {"counter": "*i32", "n": "i32"}
NUM_WARPS = 4


@triton.jit
def kernel(counter, n):
    while tl.atomic_add(counter, 0, sem="acquire") < n:
        pass


# CHECK: .entry kernel
# CHECK: atom.global.gpu.acq_rel.add

# STOCK: ld.global.gpu.acquire

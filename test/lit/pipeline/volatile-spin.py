# RUN: %emit %s gfx90a llir amdgcn | FileCheck %s -DBYPASS=glc
# RUN: %emit %s gfx942 llir amdgcn | FileCheck %s -DBYPASS="sc0 sc1"
# RUN: env TRITON_HCU_FIX=0 %emit %s gfx90a llir | FileCheck %s --check-prefix=STOCK
import triton
import triton.language as tl

SIGNATURE = {"flag": "*i32", "board": "*i32"}
NUM_WARPS = 1


@triton.jit
def kernel(flag, board):
    while tl.load(flag, volatile=True) == 0:
        pass
    while tl.min(tl.load(board + tl.arange(0, 256), volatile=True)) == 0:
        pass


# CHECK: load volatile {{(<1 x i32>|i32)}}
# CHECK: load volatile <4 x i32>

# CHECK: Loop Header
# CHECK-NOT: s_cbranch
# CHECK: global_load_dword {{.*}} [[BYPASS]]
# CHECK: s_cbranch_vcc
# CHECK: Loop Header
# CHECK-NOT: s_cbranch
# CHECK: global_load_dwordx4 {{.*}} [[BYPASS]]
# CHECK: s_cbranch_

# STOCK:     define amdgpu_kernel
# STOCK-NOT: load volatile

# RUN: %emit %s gfx90a llir amdgcn | FileCheck %s
# RUN: env TRITON_HCU_FIX=0 %emit %s gfx90a amdgcn | FileCheck %s --check-prefix=STOCK
import triton
import triton.language as tl

SIGNATURE = {"counter": "*i32", "out": "*i32", "n": "i32"}
NUM_WARPS = 4


@triton.jit
def kernel(counter, out, n):
    seen = tl.atomic_add(counter, 0)
    while seen < n:
        seen = tl.atomic_add(counter, 0)
    tl.store(out + tl.arange(0, 256), seen)


# CHECK:      fence syncscope("agent") release
# CHECK:      atomicrmw add {{.*}} syncscope("agent") monotonic
# CHECK:      fence syncscope("agent") acquire
# CHECK-NOT:  donothing

# CHECK:      Loop Header
# CHECK-NOT:  {{exec|s_barrier|ds_}}
# CHECK:      global_atomic_add {{.*}} glc
# CHECK-NOT:  {{exec|s_barrier|ds_}}
# CHECK:      s_cbranch_vccnz
# CHECK:      buffer_wbinvl1_vol
# CHECK:      s_or_b64 exec
# CHECK:      s_barrier
# CHECK-NOT:  s_barrier

# STOCK:      Loop Header
# STOCK:      s_andn2_b64 exec

// REQUIRES: buffer-atomics
// RUN: %opt --chip gfx942 --pass fence-buffer-atomics --fault unordered-atomics %s | FileCheck %s --implicit-check-not=llvm.fence

#wide = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx942", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @one_way
  // CHECK-NEXT: llvm.fence syncscope("agent") release
  // CHECK-NEXT: .buffer_atomic_rmw add, relaxed
  // CHECK-NEXT: .buffer_atomic_rmw or, relaxed
  // CHECK-NEXT: llvm.fence syncscope("agent") acquire
  tt.func @one_way(%p: !tt.ptr<i32>, %at: tensor<256xi32, #wide>) {
    %a = amdg.buffer_atomic_rmw add, release, gpu, %at, %p[%at] : tensor<256xi32, #wide>
    %b = amdg.buffer_atomic_rmw or, acquire, gpu, %at, %p[%at] : tensor<256xi32, #wide>
    tt.return
  }

  // The host makes both fences, so it does not matter which it takes for which.
  // CHECK-LABEL: @both_ways_is_unchanged
  // CHECK-NEXT: .buffer_atomic_rmw add, acq_rel
  tt.func @both_ways_is_unchanged(%p: !tt.ptr<i32>, %at: tensor<256xi32, #wide>) {
    %a = amdg.buffer_atomic_rmw add, acq_rel, gpu, %at, %p[%at] : tensor<256xi32, #wide>
    tt.return
  }
}

// REQUIRES: buffer-atomics
// RUN: %opt --chip gfx942 --pass broadcast-atomic-results --no-fault missed-lds-hazards %s | FileCheck %s

#wide = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx942", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @small_tensor
  // CHECK: tt.atomic_rmw add, acquire, gpu, %{{.*}}, %arg1, %arg2
  tt.func @small_tensor(%p: !tt.ptr<i32>, %at: tensor<4xi32, #wide>, %mask: tensor<4xi1, #wide>) -> tensor<4xi32, #wide> {
    %old = amdg.buffer_atomic_rmw add, acquire, gpu, %at, %p[%at], %mask : tensor<4xi32, #wide>
    tt.return %old : tensor<4xi32, #wide>
  }

  // CHECK-LABEL: @only_the_owner_stores_it
  // CHECK-NEXT: .buffer_atomic_rmw
  tt.func @only_the_owner_stores_it(%p: !tt.ptr<i32>, %at: tensor<4xi32, #wide>) {
    %old = amdg.buffer_atomic_rmw add, acquire, gpu, %at, %p[%at] : tensor<4xi32, #wide>
    %sum = arith.addi %old, %at : tensor<4xi32, #wide>
    amdg.buffer_store %sum, %p[%at] : tensor<4xi32, #wide>
    tt.return
  }

  // CHECK-LABEL: @tensor_with_no_copies_is_unchanged
  // CHECK-NEXT: .buffer_atomic_rmw
  tt.func @tensor_with_no_copies_is_unchanged(%p: !tt.ptr<i32>, %at: tensor<256xi32, #wide>) -> tensor<256xi32, #wide> {
    %old = amdg.buffer_atomic_rmw add, acquire, gpu, %at, %p[%at] : tensor<256xi32, #wide>
    tt.return %old : tensor<256xi32, #wide>
  }
}

// RUN: %opt --chip gfx90a --pass elect-owners --fault lost-results %s | FileCheck %s

#wide = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // Waves 2 and 3 hold copies, so the bit 128 of the thread's id tells who owns an element.
  // CHECK-LABEL: @result_reaches_the_copies
  // CHECK:      %[[OWN:.*]] = tt.atomic_rmw {{.*}}hcu_fix.own
  // CHECK:      arith.constant 128
  // CHECK:      scf.if
  // CHECK-NEXT:   .local_store %[[OWN]]
  // CHECK:      .barrier
  // CHECK-NEXT: %[[SHARED:.*]] = {{.*}}.local_load
  // CHECK:      tt.return %[[SHARED]]
  tt.func @result_reaches_the_copies(%p: tensor<128x!tt.ptr<i32>, #wide>, %v: tensor<128xi32, #wide>) -> tensor<128xi32, #wide> {
    %old = tt.atomic_rmw add, relaxed, gpu, %p, %v : (tensor<128x!tt.ptr<i32>, #wide>, tensor<128xi32, #wide>) -> tensor<128xi32, #wide>
    tt.return %old : tensor<128xi32, #wide>
  }

  // CHECK-LABEL: @tensor_with_no_copies_is_unchanged
  // CHECK-NEXT: %[[OLD:.*]] = tt.atomic_rmw add, relaxed, gpu, %arg0, %arg1 :
  // CHECK-NEXT: tt.return %[[OLD]]
  tt.func @tensor_with_no_copies_is_unchanged(%p: tensor<256x!tt.ptr<i32>, #wide>, %v: tensor<256xi32, #wide>) -> tensor<256xi32, #wide> {
    %old = tt.atomic_rmw add, relaxed, gpu, %p, %v : (tensor<256x!tt.ptr<i32>, #wide>, tensor<256xi32, #wide>) -> tensor<256xi32, #wide>
    tt.return %old : tensor<256xi32, #wide>
  }
}

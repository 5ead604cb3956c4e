// REQUIRES: ping-pong
// RUN: %opt --chip gfx90a --pass undo-ping-pong %s | FileCheck %s
// RUN: %opt --chip gfx90a --pass order-atomics --fault unordered-atomics %s 2>&1 | FileCheck %s --check-prefix=WARN

#wide = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @ping_pong
  // CHECK-NOT: cond_barrier
  // WARN: <stdin>:{{[0-9]+}}: {{.*}}no barrier was added, because it is in a ping-pong region
  tt.func @ping_pong(%tile: tensor<256x!tt.ptr<i32>, #wide>, %flag: !tt.ptr<i32>, %n: i32, %low: i1, %high: i1) {
    amdg.cond_barrier %high
    scf.for %i = %n to %n step %n : i32 {
      %v = tt.load %tile : tensor<256x!tt.ptr<i32>, #wide>
      %old = tt.atomic_rmw add, release, gpu, %flag, %n : (!tt.ptr<i32>, i32) -> i32
    }
    amdg.cond_barrier %low
    tt.return
  }

  // CHECK-LABEL: @loop_with_nothing_to_order_is_unchanged
  // CHECK-COUNT-2: cond_barrier
  tt.func @loop_with_nothing_to_order_is_unchanged(%tile: tensor<256x!tt.ptr<i32>, #wide>, %low: i1, %high: i1) {
    amdg.cond_barrier %high
    %v = tt.load %tile : tensor<256x!tt.ptr<i32>, #wide>
    amdg.cond_barrier %low
    tt.return
  }
}

// RUN: export TRITON_HCU_FIX_WATCHDOG=1000
// RUN: %opt --chip gfx90a --pass bound-waits %s | FileCheck %s

#wide = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @wait
  // CHECK: arith.constant 1000
  // CHECK: scf.while
  // CHECK:   tt.atomic_rmw
  // CHECK: scf.if
  // CHECK:   tt.print {{.*}}polled 1000 times in a row
  // CHECK: hcu_fix.watchdog
  tt.func @wait(%p: !tt.ptr<i32>, %n: i32) {
    %zero = arith.constant 0 : i32
    scf.while : () -> () {
      %v = tt.atomic_rmw add, acquire, gpu, %p, %zero : (!tt.ptr<i32>, i32) -> i32
      %busy = arith.cmpi slt, %v, %n : i32
      scf.condition(%busy)
    } do {
      scf.yield
    }
    tt.return
  }

  // CHECK-LABEL: @loop_that_works_is_unchanged
  // CHECK-NEXT: scf.while : () -> ()
  // CHECK-NOT:  hcu_fix.watchdog
  tt.func @loop_that_works_is_unchanged(%p: !tt.ptr<i32>, %n: i32, %out: tensor<256x!tt.ptr<i32>, #wide>, %x: tensor<256xi32, #wide>) {
    scf.while : () -> () {
      %v = tt.atomic_rmw add, acquire, gpu, %p, %n : (!tt.ptr<i32>, i32) -> i32
      %busy = arith.cmpi slt, %v, %n : i32
      scf.condition(%busy)
    } do {
      tt.store %out, %x : tensor<256x!tt.ptr<i32>, #wide>
      scf.yield
    }
    tt.return
  }
}

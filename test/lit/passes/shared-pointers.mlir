// REQUIRES: shared-pointers
// RUN: %opt --chip gfx90a --pass guard-volatile --pass elect-leader %s | FileCheck %s --implicit-check-not=hcu_fix.

// FlagTree has pointers to shared memory. Only accesses to global memory are rewritten.
#wide = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @wait_is_unchanged
  tt.func @wait_is_unchanged(%p: !tt.ptr<i32, 3>, %n: i32) {
    scf.while : () -> () {
      %v = tt.load %p {isVolatile = true} : !tt.ptr<i32, 3>
      %short = arith.cmpi slt, %v, %n : i32
      scf.condition(%short)
    } do {
      scf.yield
    }
    tt.return
  }

  // CHECK-LABEL: @tensor_is_unchanged
  // CHECK-NEXT: tt.load %arg0 {isVolatile = true} : tensor
  tt.func @tensor_is_unchanged(%p: tensor<256x!tt.ptr<i32, 3>, #wide>) {
    %v = tt.load %p {isVolatile = true} : tensor<256x!tt.ptr<i32, 3>, #wide>
    tt.return
  }
}

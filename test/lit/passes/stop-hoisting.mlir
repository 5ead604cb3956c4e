// RUN: %opt --chip gfx90a --pass stop-hoisting %s | FileCheck %s
// RUN: %opt --chip gfx90a --pass stop-hoisting --pass restore-volatile %s | FileCheck %s --check-prefix=GONE

#wide = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [8, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
!left = tensor<32x32xf32, #ttg.dot_op<{opIdx = 0, parent = #wide}>>
!right = tensor<32x32xf32, #ttg.dot_op<{opIdx = 1, parent = #wide}>>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  tt.func private @acquire(%flag: !tt.ptr<i32>, %n: i32) {
    %old = tt.atomic_rmw add, acquire, gpu, %flag, %n : (!tt.ptr<i32>, i32) -> i32
    tt.return
  }

  // CHECK-LABEL: @call_before_a_product
  // CHECK-NEXT: tt.call
  // CHECK:      tt.atomic_rmw add, relaxed, gpu, {{.*}}, %false
  // CHECK-NEXT: scf.for
  // GONE-LABEL: @call_before_a_product
  // GONE-NOT:   tt.atomic_rmw
  tt.func @call_before_a_product(%flag: !tt.ptr<i32>, %n: i32, %a: !left, %b: !right, %c: tensor<32x32xf32, #wide>) {
    tt.call @acquire(%flag, %n) : (!tt.ptr<i32>, i32) -> ()
    scf.for %i = %n to %n step %n : i32 {
      %d = tt.dot %a, %b, %c : !left * !right -> tensor<32x32xf32, #wide>
    }
    tt.return
  }

  // The host sees this atomic for itself, and moves nothing past it.
  // CHECK-LABEL: @atomic_before_a_product_is_unchanged
  // CHECK-NEXT: tt.atomic_rmw add, acquire
  // CHECK-NEXT: scf.for
  // GONE-LABEL: @atomic_before_a_product_is_unchanged
  tt.func @atomic_before_a_product_is_unchanged(%flag: !tt.ptr<i32>, %n: i32, %a: !left, %b: !right, %c: tensor<32x32xf32, #wide>) {
    %old = tt.atomic_rmw add, acquire, gpu, %flag, %n : (!tt.ptr<i32>, i32) -> i32
    scf.for %i = %n to %n step %n : i32 {
      %d = tt.dot %a, %b, %c : !left * !right -> tensor<32x32xf32, #wide>
    }
    tt.return
  }
}

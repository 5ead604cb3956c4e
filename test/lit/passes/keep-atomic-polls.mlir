// RUN: %opt --chip 80 --pass keep-atomic-polls %s | FileCheck %s

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @zeros
  // CHECK:      tt.atomic_rmw add, acq_rel, gpu
  // CHECK-NEXT: tt.atomic_rmw fadd, acq_rel, sys
  // CHECK-NEXT: tt.atomic_rmw add, acq_rel, cta
  tt.func @zeros(%p: !tt.ptr<i32>, %q: !tt.ptr<f32>, %n: i32) {
    %zero = arith.constant 0 : i32
    %minus_zero = arith.constant -0.0 : f32
    // The host's folding may see more than ours would.
    %folds_to_zero = arith.remsi %n, %n : i32
    %a = tt.atomic_rmw add, acquire, gpu, %p, %zero : (!tt.ptr<i32>, i32) -> i32
    %b = tt.atomic_rmw fadd, acquire, sys, %q, %minus_zero : (!tt.ptr<f32>, f32) -> f32
    %c = tt.atomic_rmw add, acquire, cta, %p, %folds_to_zero : (!tt.ptr<i32>, i32) -> i32
    tt.return
  }

  // CHECK-LABEL: @others_are_unchanged
  // CHECK:      tt.atomic_rmw add, relaxed
  // CHECK-NEXT: tt.atomic_rmw add, acquire
  // CHECK-NEXT: tt.atomic_rmw add, acquire
  // CHECK-NEXT: tt.atomic_rmw or, acquire
  tt.func @others_are_unchanged(%p: !tt.ptr<i32>, %n: i32) {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %a = tt.atomic_rmw add, relaxed, gpu, %p, %zero : (!tt.ptr<i32>, i32) -> i32
    %b = tt.atomic_rmw add, acquire, gpu, %p, %one : (!tt.ptr<i32>, i32) -> i32
    %c = tt.atomic_rmw add, acquire, gpu, %p, %n : (!tt.ptr<i32>, i32) -> i32
    %d = tt.atomic_rmw or, acquire, gpu, %p, %zero : (!tt.ptr<i32>, i32) -> i32
    tt.return
  }
}

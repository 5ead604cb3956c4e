// RUN: %opt --chip gfx90a --pass cast-float-cas %s | FileCheck %s

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @float
  // CHECK-NEXT: %[[P:.*]] = tt.bitcast %arg0 : !tt.ptr<f16> -> !tt.ptr<i16>
  // CHECK-NEXT: %[[EXPECTED:.*]] = tt.bitcast %arg1 : f16 -> i16
  // CHECK-NEXT: %[[DESIRED:.*]] = tt.bitcast %arg2 : f16 -> i16
  // CHECK-NEXT: %[[OLD:.*]] = tt.atomic_cas acquire, sys, %[[P]], %[[EXPECTED]], %[[DESIRED]]
  // CHECK-NEXT: %[[RESULT:.*]] = tt.bitcast %[[OLD]] : i16 -> f16
  // CHECK-NEXT: tt.return %[[RESULT]]
  tt.func @float(%p: !tt.ptr<f16>, %expected: f16, %desired: f16) -> f16 {
    %old = tt.atomic_cas acquire, sys, %p, %expected, %desired : (!tt.ptr<f16>, f16, f16) -> f16
    tt.return %old : f16
  }

  // CHECK-LABEL: @integer_is_unchanged
  // CHECK-NEXT: tt.atomic_cas acq_rel, gpu, %arg0, %arg1, %arg1
  tt.func @integer_is_unchanged(%p: !tt.ptr<i32>, %n: i32) {
    %old = tt.atomic_cas acq_rel, gpu, %p, %n, %n : (!tt.ptr<i32>, i32, i32) -> i32
    tt.return
  }
}

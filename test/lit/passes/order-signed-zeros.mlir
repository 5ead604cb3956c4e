// RUN: %opt --pass order-signed-zeros %s | FileCheck %s

module {
  // CHECK-LABEL: @as_the_frontend_makes_it
  // CHECK:      %[[POSITIVE:.*]] = arith.cmpf oge
  // CHECK:      %[[SIGN:.*]] = arith.constant -2147483648
  // CHECK-NEXT: %[[IS_NEGATIVE_ZERO:.*]] = arith.cmpi eq, %{{.*}}, %[[SIGN]]
  // CHECK-NEXT: %[[MENDED:.*]] = arith.xori %[[POSITIVE]], %[[IS_NEGATIVE_ZERO]]
  // CHECK-NEXT: arith.andi %arg2, %[[MENDED]]
  tt.func @as_the_frontend_makes_it(%p: !tt.ptr<i32>, %x: f32, %mask: i1) {
    %zero = arith.constant 0.0 : f32
    %bits = tt.bitcast %x : f32 -> i32
    %positive = arith.cmpf oge, %x, %zero : f32 loc("kernel.py":1:4)
    %both = arith.andi %mask, %positive : i1
    %old = tt.atomic_rmw max, relaxed, gpu, %p, %bits, %both : (!tt.ptr<i32>, i32, i1) -> i32 loc("kernel.py":1:4)
    tt.return
  }

  // The comparison is on another line, so the user wrote it.
  // CHECK-LABEL: @users_own_mask_is_unchanged
  // CHECK:      %[[OWN:.*]] = arith.cmpf oge
  // CHECK-NEXT: arith.andi %arg2, %[[OWN]]
  tt.func @users_own_mask_is_unchanged(%p: !tt.ptr<i32>, %x: f32, %mask: i1) {
    %zero = arith.constant 0.0 : f32
    %bits = tt.bitcast %x : f32 -> i32
    %positive = arith.cmpf oge, %x, %zero : f32 loc("kernel.py":2:4)
    %both = arith.andi %mask, %positive : i1
    %old = tt.atomic_rmw max, relaxed, gpu, %p, %bits, %both : (!tt.ptr<i32>, i32, i1) -> i32 loc("kernel.py":3:4)
    tt.return
  }
}

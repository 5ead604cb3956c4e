// REQUIRES: cv
// RUN: %opt --chip gfx90a --pass guard-volatile %s | FileCheck %s

module {
  // CHECK-LABEL: @tensor
  // CHECK:      %[[LOADED:.*]] = tt.load %{{.*}}cv{{.*}}isVolatile = true
  // CHECK-NEXT: %[[GUARDED:.*]] = tt.elementwise_inline_asm "hcu_fix.guard 0 volatile" {{.*}}pure = false} %[[LOADED]]
  // CHECK-NEXT: tt.store %{{.*}}, %[[GUARDED]]
  tt.func @tensor(%p: tensor<256x!tt.ptr<i32>>, %n: i32) {
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    scf.for %i = %c0 to %n step %c1 : i32 {
      %v = tt.load %p {isVolatile = true} : tensor<256x!tt.ptr<i32>>
      tt.store %p, %v : tensor<256x!tt.ptr<i32>>
    }
    tt.return
  }

  // A scalar never becomes a buffer load, so it needs no guard.
  // CHECK-LABEL: @scalar
  // CHECK-NEXT: tt.load %{{.*}}cv{{.*}}isVolatile = true
  // CHECK-NEXT: tt.return
  tt.func @scalar(%p: !tt.ptr<i32>) {
    %v = tt.load %p {isVolatile = true} : !tt.ptr<i32>
    tt.return
  }

  // CHECK-LABEL: @plain_load_is_unchanged
  // CHECK-NEXT: tt.load %arg0 : tensor
  // CHECK-NEXT: tt.return
  tt.func @plain_load_is_unchanged(%p: tensor<256x!tt.ptr<i32>>) {
    %v = tt.load %p : tensor<256x!tt.ptr<i32>>
    tt.return
  }
}

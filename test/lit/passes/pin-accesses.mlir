// RUN: %opt --pass pin-accesses --pin read --pin write %s | FileCheck %s --implicit-check-not=hcu_fix.guard

!pointers = tensor<256x!tt.ptr<i32>>
module {
  // CHECK-LABEL: @moved
  // CHECK-NEXT: %[[LOADED:.*]] = tt.load
  // CHECK-NEXT: %[[HELD:.*]] = tt.elementwise_inline_asm "hcu_fix.guard {{.*}}pure = false} %[[LOADED]]
  // CHECK-NEXT: %[[STORED:.*]] = tt.elementwise_inline_asm "hcu_fix.guard {{.*}}pure = false} %arg1
  // CHECK-NEXT: tt.store %arg0, %[[STORED]]
  // CHECK-NEXT: tt.return %[[HELD]]
  tt.func @moved(%p: !pointers, %new: tensor<256xi32>) -> tensor<256xi32> {
    %old = tt.load %p : !pointers loc("hcu_fix.read")
    tt.store %p, %new : !pointers loc("hcu_fix.write")
    tt.return %old : tensor<256xi32>
  }

  // CHECK-LABEL: @others_are_unchanged
  // CHECK-NEXT: tt.load
  // CHECK-NEXT: tt.store
  tt.func @others_are_unchanged(%p: !pointers) {
    %v = tt.load %p : !pointers
    tt.store %p, %v : !pointers
    tt.return
  }
}

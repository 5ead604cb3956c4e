// RUN: %opt --pass pin-plain-waits %s 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARN --implicit-check-not=warning: < %t

module {
  // CHECK-LABEL: @wait
  // CHECK: tt.load %arg0 {isVolatile = true}
  // WARN: warning: {{.*}}this loop waits on a plain load
  tt.func @wait(%p: !tt.ptr<i32>, %n: i32) {
    scf.while : () -> () {
      %v = tt.load %p : !tt.ptr<i32>
      %busy = arith.cmpi slt, %v, %n : i32
      scf.condition(%busy)
    } do {
      scf.yield
    }
    tt.return
  }

  // CHECK-LABEL: @count_to_a_limit_is_unchanged
  // CHECK: tt.load %arg0 : !tt.ptr<i32>
  tt.func @count_to_a_limit_is_unchanged(%p: !tt.ptr<i32>, %n: i32) -> i32 {
    %end = scf.while (%i = %n) : (i32) -> i32 {
      %limit = tt.load %p : !tt.ptr<i32>
      %more = arith.cmpi slt, %i, %limit : i32
      scf.condition(%more) %i : i32
    } do {
    ^bb0(%i: i32):
      %next = arith.addi %i, %n : i32
      scf.yield %next : i32
    }
    tt.return %end : i32
  }
}

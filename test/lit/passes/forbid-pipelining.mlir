// RUN: %opt --pass forbid-pipelining %s | FileCheck %s

module {
  tt.func private @acquire(%flag: !tt.ptr<i32>, %n: i32) {
    %old = tt.atomic_rmw add, acquire, gpu, %flag, %n : (!tt.ptr<i32>, i32) -> i32
    tt.return
  }

  // CHECK-LABEL: @acquire_through_a_call
  // CHECK: tt.num_stages = 1
  tt.func @acquire_through_a_call(%flag: !tt.ptr<i32>, %n: i32) {
    scf.for %i = %n to %n step %n : i32 {
      tt.call @acquire(%flag, %n) : (!tt.ptr<i32>, i32) -> ()
    } {tt.num_stages = 3 : i32}
    tt.return
  }

  // CHECK-LABEL: @volatile_load
  // CHECK: tt.num_stages = 1
  tt.func @volatile_load(%p: !tt.ptr<i32>, %n: i32) {
    scf.for %i = %n to %n step %n : i32 {
      %v = tt.load %p {isVolatile = true} : !tt.ptr<i32>
    } {tt.num_stages = 3 : i32}
    tt.return
  }

  // CHECK-LABEL: @relaxed_atomic_is_unchanged
  // CHECK: tt.num_stages = 3
  tt.func @relaxed_atomic_is_unchanged(%p: !tt.ptr<i32>, %n: i32) {
    scf.for %i = %n to %n step %n : i32 {
      %old = tt.atomic_rmw add, relaxed, gpu, %p, %n : (!tt.ptr<i32>, i32) -> i32
    } {tt.num_stages = 3 : i32}
    tt.return
  }
}

// RUN: %opt --chip gfx90a --pass keep-calls-single --fault copied-calls %s | FileCheck %s

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @one_pointer_twice
  // CHECK-NEXT: %[[APART:.*]] = tt.bitcast %arg0
  // CHECK-NEXT: tt.call @called(%arg0, %[[APART]])
  tt.func @one_pointer_twice(%p: !tt.ptr<i32>) {
    tt.call @called(%p, %p) : (!tt.ptr<i32>, !tt.ptr<i32>) -> ()
    tt.return
  }

  // CHECK-LABEL: @one_pointer_is_unchanged
  // CHECK-NEXT: tt.call @with_one(%arg0)
  tt.func @one_pointer_is_unchanged(%p: !tt.ptr<i32>) {
    tt.call @with_one(%p) : (!tt.ptr<i32>) -> ()
    tt.return
  }

  tt.func private @called(%p: !tt.ptr<i32>, %q: !tt.ptr<i32>) {
    tt.return
  }

  tt.func private @with_one(%p: !tt.ptr<i32>) {
    tt.return
  }
}

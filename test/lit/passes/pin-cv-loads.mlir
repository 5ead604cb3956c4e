// REQUIRES: cv
// RUN: %opt --pass pin-cv-loads %s | FileCheck %s

module {
  // CHECK-LABEL: @peek
  // CHECK-NEXT: tt.load {{.*}}isVolatile = true
  tt.func private @peek(%p: !tt.ptr<i1>) -> i1 {
    %v = tt.load %p cacheModifier = cv : !tt.ptr<i1>
    tt.return %v : i1
  }

  // The kernel synchronises, so the load before the loop is pinned too.
  // CHECK-LABEL: @wait_through_a_call
  // CHECK-NEXT: tt.load %arg0 {{.*}}isVolatile = true
  tt.func @wait_through_a_call(%p: !tt.ptr<i1>) {
    %first = tt.load %p cacheModifier = cv : !tt.ptr<i1>
    scf.while : () -> () {
      %busy = tt.call @peek(%p) : (!tt.ptr<i1>) -> i1
      scf.condition(%busy)
    } do {
      scf.yield
    }
    tt.return
  }

  // CHECK-LABEL: @other_modifier_is_unchanged
  // CHECK-NOT: isVolatile
  tt.func @other_modifier_is_unchanged(%p: !tt.ptr<i32>) -> i32 {
    %v = tt.load %p cacheModifier = cg : !tt.ptr<i32>
    tt.return %v : i32
  }
}

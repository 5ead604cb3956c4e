// RUN: %opt --chip gfx90a --pass lower-volatile --fault dropped-volatile %s | FileCheck %s

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @volatile
  // CHECK:      %[[LOADED:.*]] = tt.extern_elementwise %arg0, %arg1, %arg2 {{.*}}pure = false, symbol = "hcu_fix.volatile.i32"
  // CHECK-NEXT: tt.return %[[LOADED]]
  tt.func @volatile(%p: !tt.ptr<i32>, %mask: i1, %other: i32) -> i32 {
    %v = tt.load %p, %mask, %other {isVolatile = true} : !tt.ptr<i32>
    tt.return %v : i32
  }

  // CHECK-LABEL: @in_the_leaders_branch
  // CHECK:      llvm.load volatile
  // CHECK-NOT:  tt.extern_elementwise
  tt.func @in_the_leaders_branch(%p: !tt.ptr<i32>, %is_leader: i1) {
    scf.if %is_leader {
      %v = tt.load %p {isVolatile = true} : !tt.ptr<i32>
    } {hcu_fix.leader}
    tt.return
  }

  // CHECK-LABEL: @plain_load_is_unchanged
  // CHECK-NEXT: tt.load %arg0
  tt.func @plain_load_is_unchanged(%p: !tt.ptr<i32>) {
    %v = tt.load %p : !tt.ptr<i32>
    tt.return
  }

  // CHECK-LABEL: llvm.func internal @hcu_fix.volatile.i32
  // CHECK: llvm.cond_br %arg1
  // CHECK: llvm.load volatile %arg0
}

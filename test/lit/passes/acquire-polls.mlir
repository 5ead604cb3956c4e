// RUN: %opt --chip gfx90a --pass acquire-polls %s | FileCheck %s --implicit-check-not=llvm.fence

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // The fence stands after the loop, and has the system's scope.
  // CHECK-LABEL: @data_after_a_wait
  // CHECK:      scf.yield
  // CHECK-NEXT: }
  // CHECK-NEXT: llvm.fence acquire
  // CHECK-NEXT: tt.load %arg1
  tt.func @data_after_a_wait(%p: !tt.ptr<i32>, %data: !tt.ptr<i32>, %n: i32) -> i32 {
    scf.while : () -> () {
      %v = tt.load %p {isVolatile = true} : !tt.ptr<i32>
      %busy = arith.cmpi slt, %v, %n : i32
      scf.condition(%busy)
    } do {
      scf.yield
    }
    %x = tt.load %data : !tt.ptr<i32>
    tt.return %x : i32
  }

  // CHECK-LABEL: @wait_with_no_load_after_it_is_unchanged
  tt.func @wait_with_no_load_after_it_is_unchanged(%p: !tt.ptr<i32>, %n: i32) {
    scf.while : () -> () {
      %v = tt.load %p {isVolatile = true} : !tt.ptr<i32>
      %busy = arith.cmpi slt, %v, %n : i32
      scf.condition(%busy)
    } do {
      scf.yield
    }
    tt.return
  }
}

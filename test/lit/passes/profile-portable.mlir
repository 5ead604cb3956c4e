// RUN: %opt --chip gfx90a --profile portable --fault repeated-cas %s | FileCheck %s --implicit-check-not=buffer.atomic --implicit-check-not=readfirstlane

// The host keeps its own atomics, except a CAS, whose order and scope it would ignore.
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 1 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @lock
  // CHECK: scf.while
  // CHECK:   llvm.cmpxchg %{{[0-9]+}}, %arg1, %arg2 acquire acquire
  // CHECK:   .barrier
  // CHECK:   .local_load
  // CHECK:   "llvm.donothing"
  // CHECK: tt.atomic_rmw exch, release
  tt.func @lock(%p: !tt.ptr<i32>, %free: i32, %held: i32) {
    scf.while : () -> () {
      %old = tt.atomic_cas acquire, sys, %p, %free, %held : (!tt.ptr<i32>, i32, i32) -> i32
      %busy = arith.cmpi eq, %old, %held : i32
      scf.condition(%busy)
    } do {
      scf.yield
    }
    %was = tt.atomic_rmw exch, release, gpu, %p, %free : (!tt.ptr<i32>, i32) -> i32
    tt.return
  }
}

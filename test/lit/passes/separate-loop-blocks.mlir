// RUN: %opt --chip gfx90a --pass separate-loop-blocks %s | FileCheck %s

// Nothing here synchronises, so only loops that merging can break are touched.
#wide = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
!pointers = tensor<256x!tt.ptr<i32>, #wide>
!mask = tensor<256xi1, #wide>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @counted_loop_is_unchanged
  // CHECK-NOT: llvm.call_intrinsic
  tt.func @counted_loop_is_unchanged(%p: !pointers, %m: !mask, %n: i32) {
    %first = tt.load %p, %m : !pointers
    scf.for %i = %n to %n step %n : i32 {
      %next = tt.load %p, %m : !pointers
    }
    tt.return
  }

  // CHECK-LABEL: @same_mask_on_both_sides_of_the_header
  // CHECK-NEXT: tt.load
  // CHECK-NEXT: "llvm.amdgcn.wave.barrier"
  // CHECK-NEXT: scf.while
  // CHECK:      } do {
  // CHECK-NEXT:   tt.load
  // CHECK-NEXT:   gpu.barrier
  // CHECK-NEXT:   tt.load
  // CHECK-NEXT:   "llvm.amdgcn.wave.barrier"
  // CHECK-NEXT:   "llvm.donothing"
  // CHECK-NEXT:   scf.yield
  tt.func @same_mask_on_both_sides_of_the_header(%p: !pointers, %m: !mask, %go: i1) {
    %first = tt.load %p, %m : !pointers
    scf.while : () -> () {
      scf.condition(%go)
    } do {
      %next = tt.load %p, %m : !pointers
      gpu.barrier
      %again = tt.load %p, %m : !pointers
      scf.yield
    }
    tt.return
  }

  // CHECK-LABEL: @nested_latches_differ
  // CHECK:      tt.load %arg0, %arg2
  // CHECK-NEXT: "llvm.donothing"
  // CHECK-NEXT: "llvm.donothing"
  // CHECK-NEXT: scf.yield
  // CHECK:      "llvm.donothing"
  // CHECK-NEXT: scf.yield
  tt.func @nested_latches_differ(%p: !pointers, %m: !mask, %inner: !mask, %go: i1) {
    %first = tt.load %p, %m : !pointers
    scf.while : () -> () {
      scf.condition(%go)
    } do {
      scf.while : () -> () {
        scf.condition(%go)
      } do {
        gpu.barrier
        %next = tt.load %p, %inner : !pointers
        scf.yield
      }
      scf.yield
    }
    tt.return
  }
}

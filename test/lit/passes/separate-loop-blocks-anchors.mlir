// RUN: %opt --chip 80 --pass separate-loop-blocks %s | FileCheck %s --check-prefix=ASSEMBLY
// RUN: %opt --chip 80 --pass separate-loop-blocks --no-assembly %s | FileCheck %s --check-prefix=FENCE --implicit-check-not=inline_asm

// Other chips have no intrinsic that anchors an edge. Empty assembly does, or else a fence for one thread.
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // ASSEMBLY:      llvm.inline_asm has_side_effects
  // ASSEMBLY-NEXT: scf.while
  // ASSEMBLY:        llvm.inline_asm has_side_effects
  // FENCE:         llvm.fence syncscope("singlethread") release
  // FENCE-NEXT:    scf.while
  // FENCE:           llvm.fence syncscope("singlethread") acquire
  tt.func @same_test_on_both_sides_of_the_header(%p: !tt.ptr<i32>, %n: i32, %go: i1) {
    tt.store %p, %n : !tt.ptr<i32>
    scf.while : () -> () {
      %first = tt.atomic_rmw add, acquire, gpu, %p, %n : (!tt.ptr<i32>, i32) -> i32
      scf.condition(%go)
    } do {
      %next = tt.atomic_rmw add, acquire, gpu, %p, %n : (!tt.ptr<i32>, i32) -> i32
      scf.yield
    }
    tt.return
  }
}

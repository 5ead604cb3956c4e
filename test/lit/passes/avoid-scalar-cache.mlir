// RUN: %opt --chip gfx90a --pass avoid-scalar-cache %s | FileCheck %s --implicit-check-not=inline_asm

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @only_an_acquire
  // CHECK-NEXT: tt.atomic_rmw add, release
  // CHECK-NEXT: llvm.inline_asm has_side_effects {{.*}}"", "~{memory}"
  // CHECK-NEXT: tt.atomic_rmw add, acquire
  tt.func @only_an_acquire(%p: !tt.ptr<i32>, %n: i32) {
    %a = tt.atomic_rmw add, release, gpu, %p, %n : (!tt.ptr<i32>, i32) -> i32
    %b = tt.atomic_rmw add, acquire, gpu, %p, %n : (!tt.ptr<i32>, i32) -> i32
    tt.return
  }

  // CHECK-LABEL: @outside_the_leaders_region
  // CHECK-NEXT: llvm.inline_asm
  // CHECK-NEXT: scf.execute_region
  tt.func @outside_the_leaders_region(%p: !tt.ptr<i32>, %n: i32) {
    scf.execute_region {
      %old = tt.atomic_cas acq_rel, gpu, %p, %n, %n : (!tt.ptr<i32>, i32, i32) -> i32
      scf.yield
    } {hcu_fix.leader}
    tt.return
  }

  // CHECK-LABEL: @release_is_unchanged
  // CHECK-NEXT: tt.atomic_rmw add, release
  tt.func @release_is_unchanged(%p: !tt.ptr<i32>, %n: i32) {
    %old = tt.atomic_rmw add, release, gpu, %p, %n : (!tt.ptr<i32>, i32) -> i32
    tt.return
  }
}

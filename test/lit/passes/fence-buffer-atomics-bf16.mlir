// RUN: %opt --chip gfx90a --pass fence-buffer-atomics --fault unordered-bf16-add %s | FileCheck %s --implicit-check-not=llvm.fence

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @bf16
  // CHECK-NEXT: llvm.fence {{.*}}release
  // CHECK-NEXT: tt.atomic_rmw fadd, acq_rel
  tt.func @bf16(%p: !tt.ptr<bf16>, %x: bf16) {
    %old = tt.atomic_rmw fadd, release, gpu, %p, %x : (!tt.ptr<bf16>, bf16) -> bf16
    tt.return
  }

  // MetaX compiles it only at the default order.
  // CHECK-LABEL: @relaxed
  // CHECK-NEXT: tt.atomic_rmw fadd, acq_rel
  tt.func @relaxed(%p: !tt.ptr<bf16>, %x: bf16) {
    %old = tt.atomic_rmw fadd, relaxed, gpu, %p, %x : (!tt.ptr<bf16>, bf16) -> bf16
    tt.return
  }

  // CHECK-LABEL: @f32_is_unchanged
  // CHECK-NEXT: tt.atomic_rmw fadd, release
  tt.func @f32_is_unchanged(%p: !tt.ptr<f32>, %x: f32) {
    %old = tt.atomic_rmw fadd, release, gpu, %p, %x : (!tt.ptr<f32>, f32) -> f32
    tt.return
  }
}

// RUN: %opt --chip gfx90a --pass publish-flags %s | FileCheck %s --check-prefixes=CHECK,AMD
// RUN: %opt --chip 80 --pass publish-flags %s | FileCheck %s --check-prefixes=CHECK,OTHER

#wide = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
!pointers = tensor<256x!tt.ptr<i32>, #wide>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @flag_after_a_barrier
  // CHECK:      .barrier
  // AMD:        scf.if
  // AMD:          llvm.store %arg3, %{{[0-9]+}} atomic release
  // AMD-NOT:    tt.store
  // OTHER-NEXT: llvm.fence release
  // OTHER-NEXT: tt.store %arg2, %arg3
  tt.func @flag_after_a_barrier(%tile: !pointers, %data: tensor<256xi32, #wide>, %p: !tt.ptr<i32>, %n: i32) {
    scf.while : () -> () {
      %v = tt.load %p {isVolatile = true} : !tt.ptr<i32>
      %busy = arith.cmpi slt, %v, %n : i32
      scf.condition(%busy)
    } do {
      scf.yield
    }
    tt.store %tile, %data : !pointers
    gpu.barrier
    tt.store %p, %n : !tt.ptr<i32>
    tt.return
  }

  // CHECK-LABEL: @data_that_no_wait_reads_is_unchanged
  // CHECK:      .barrier
  // CHECK-NEXT: tt.store
  // CHECK-NEXT: tt.return
  tt.func @data_that_no_wait_reads_is_unchanged(%tile: !pointers, %data: tensor<256xi32, #wide>) {
    %seen = tt.load %tile {isVolatile = true} : !pointers
    tt.store %tile, %seen : !pointers
    gpu.barrier
    tt.store %tile, %data : !pointers
    tt.return
  }

  // CHECK-LABEL: @store_with_no_barrier_is_unchanged
  // CHECK-NEXT: tt.store %arg0, %arg1
  // CHECK-NEXT: tt.store %arg2, %arg3
  // CHECK-NEXT: tt.return
  tt.func @store_with_no_barrier_is_unchanged(%tile: !pointers, %data: tensor<256xi32, #wide>, %p: !tt.ptr<i32>, %n: i32) {
    tt.store %tile, %data : !pointers
    tt.store %p, %n : !tt.ptr<i32>
    tt.return
  }
}

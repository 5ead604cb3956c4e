// RUN: %opt --chip gfx90a --pass share-racing-loads --pass finish-lds-reads %s | FileCheck %s --implicit-check-not='llvm.load volatile'

#wide = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // The first pass makes the read, in the host's own spelling of shared memory.
  // CHECK-LABEL: @our_read
  // CHECK:     .local_load
  // CHECK-NOT: .barrier
  // CHECK:     llvm.load volatile {{.*}} : !llvm.ptr<3> -> i8
  tt.func @our_read(%p: tensor<128x!tt.ptr<i32>, #wide>) -> tensor<128xi32, #wide> {
    %v = tt.load %p {isVolatile = true} : tensor<128x!tt.ptr<i32>, #wide>
    tt.return %v : tensor<128xi32, #wide>
  }

  // CHECK-LABEL: @read_of_global_memory_is_unchanged
  // CHECK-NEXT: tt.load
  // CHECK-NEXT: tt.return
  tt.func @read_of_global_memory_is_unchanged(%p: tensor<256x!tt.ptr<i32>, #wide>) -> tensor<256xi32, #wide> {
    %v = tt.load %p {isVolatile = true} : tensor<256x!tt.ptr<i32>, #wide>
    tt.return %v : tensor<256xi32, #wide>
  }
}

// RUN: %opt --chip gfx90a --pass share-reductions %s | FileCheck %s --check-prefixes=CHECK,AMD
// RUN: %opt --chip 80 --pass share-reductions %s | FileCheck %s --check-prefixes=CHECK,OTHER

#wide = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @not_symmetric
  // CHECK: "tt.reduce"
  // AMD:   %[[FIRST:.*]] = llvm.call_intrinsic "llvm.amdgcn.readfirstlane"
  // OTHER: %[[FIRST:.*]] = "tt.reduce"
  // OTHER:   arith.ori
  // CHECK: tt.return %[[FIRST]]
  tt.func @not_symmetric(%p: tensor<256x!tt.ptr<i32>, #wide>) -> i32 {
    %v = tt.load %p {isVolatile = true} : tensor<256x!tt.ptr<i32>, #wide>
    %r = "tt.reduce"(%v) <{axis = 0 : i32}> ({
    ^bb0(%a: i32, %b: i32):
      %c = arith.subi %a, %b : i32
      tt.reduce.return %c : i32
    }) : (tensor<256xi32, #wide>) -> i32
    tt.return %r : i32
  }

  // CHECK-LABEL: @sum_is_unchanged
  // CHECK:      %[[SUM:.*]] = "tt.reduce"
  // CHECK:      }) :
  // CHECK-NEXT: tt.return %[[SUM]]
  tt.func @sum_is_unchanged(%p: tensor<256x!tt.ptr<i32>, #wide>) -> i32 {
    %v = tt.load %p {isVolatile = true} : tensor<256x!tt.ptr<i32>, #wide>
    %r = "tt.reduce"(%v) <{axis = 0 : i32}> ({
    ^bb0(%a: i32, %b: i32):
      %c = arith.addi %a, %b : i32
      tt.reduce.return %c : i32
    }) : (tensor<256xi32, #wide>) -> i32
    tt.return %r : i32
  }
}

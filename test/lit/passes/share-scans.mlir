// RUN: %opt --chip gfx90a --pass share-scans --fault short-scans %s | FileCheck %s

#wide = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // Each lane fetches from the lane whose number is its own modulo 8.
  // CHECK-LABEL: @shorter_than_a_wave
  // CHECK:      %[[OWN:.*]] = "tt.scan"
  // CHECK:      arith.constant 7
  // CHECK:      %[[FETCHED:.*]] = tt.extern_elementwise %{{.*}}, %[[OWN]] {{.*}}"llvm.amdgcn.ds.bpermute"
  // CHECK-NEXT: tt.return %[[FETCHED]]
  tt.func @shorter_than_a_wave(%p: tensor<8x!tt.ptr<i32>, #wide>) -> tensor<8xi32, #wide> {
    %v = tt.load %p {isVolatile = true} : tensor<8x!tt.ptr<i32>, #wide>
    %sums = "tt.scan"(%v) <{axis = 0 : i32, reverse = false}> ({
    ^bb0(%a: i32, %b: i32):
      %c = arith.addi %a, %b : i32
      tt.scan.return %c : i32
    }) : (tensor<8xi32, #wide>) -> tensor<8xi32, #wide>
    tt.return %sums : tensor<8xi32, #wide>
  }

  // CHECK-LABEL: @whole_wave_is_unchanged
  // CHECK:      %[[SUMS:.*]] = "tt.scan"
  // CHECK:      }) :
  // CHECK-NEXT: tt.return %[[SUMS]]
  tt.func @whole_wave_is_unchanged(%p: tensor<64x!tt.ptr<i32>, #wide>) -> tensor<64xi32, #wide> {
    %v = tt.load %p {isVolatile = true} : tensor<64x!tt.ptr<i32>, #wide>
    %sums = "tt.scan"(%v) <{axis = 0 : i32, reverse = false}> ({
    ^bb0(%a: i32, %b: i32):
      %c = arith.addi %a, %b : i32
      tt.scan.return %c : i32
    }) : (tensor<64xi32, #wide>) -> tensor<64xi32, #wide>
    tt.return %sums : tensor<64xi32, #wide>
  }
}

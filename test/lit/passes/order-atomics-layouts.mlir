// RUN: %opt --chip gfx90a --pass order-atomics --fault unordered-atomics %s | FileCheck %s --implicit-check-not=.barrier

#ones = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
#twos = #ttg.blocked<{sizePerThread = [2], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
!in_ones = tensor<512x!tt.ptr<i32>, #ones>
!in_twos = tensor<512x!tt.ptr<i32>, #twos>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @one_pointer_in_two_layouts
  // CHECK:      tt.store
  // CHECK-NEXT: .barrier
  // CHECK-NEXT: tt.load
  tt.func @one_pointer_in_two_layouts(%base: !tt.ptr<i32>, %v: tensor<512xi32, #ones>) {
    %p = tt.splat %base : !tt.ptr<i32> -> !in_ones loc("kernel.py":1:1)
    %q = tt.splat %base : !tt.ptr<i32> -> !in_twos loc("kernel.py":1:1)
    tt.store %p, %v : !in_ones
    %w = tt.load %q : !in_twos
    tt.return
  }

  // CHECK-LABEL: @with_no_line_information
  // CHECK:      tt.store
  // CHECK-NEXT: .barrier
  // CHECK-NEXT: tt.load
  tt.func @with_no_line_information(%base: !tt.ptr<i32>, %v: tensor<512xi32, #ones>) {
    %p = tt.splat %base : !tt.ptr<i32> -> !in_ones loc(unknown)
    %q = tt.splat %base : !tt.ptr<i32> -> !in_twos loc(unknown)
    tt.store %p, %v : !in_ones
    %w = tt.load %q : !in_twos
    tt.return
  }

  // CHECK-LABEL: @one_layout_is_unchanged
  tt.func @one_layout_is_unchanged(%base: !tt.ptr<i32>, %v: tensor<512xi32, #ones>) {
    %p = tt.splat %base : !tt.ptr<i32> -> !in_ones loc("kernel.py":2:1)
    tt.store %p, %v : !in_ones
    %w = tt.load %p : !in_ones
    tt.return
  }

  // CHECK-LABEL: @synchronises
  tt.func @synchronises(%flag: !tt.ptr<i32>) {
    %seen = tt.load %flag {isVolatile = true} : !tt.ptr<i32>
    tt.return
  }
}

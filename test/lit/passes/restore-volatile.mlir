// REQUIRES: buffer-loads
// RUN: %opt --chip gfx90a --pass restore-volatile %s | FileCheck %s --implicit-check-not=hcu_fix.guard

#wide = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
#other = #ttg.blocked<{sizePerThread = [2], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // A masked buffer load gives zero where a masked `tt.load` would give anything.
  // CHECK-LABEL: @buffer_load
  // CHECK:      %[[BASE:.*]] = tt.splat %arg0
  // CHECK-NEXT: %[[POINTERS:.*]] = tt.addptr %[[BASE]], %arg1
  // CHECK-NEXT: %[[ZERO:.*]] = arith.constant 0
  // CHECK-NEXT: %[[OTHER:.*]] = tt.splat %[[ZERO]]
  // CHECK-NEXT: %[[LOADED:.*]] = tt.load %[[POINTERS]], %arg2, %[[OTHER]] {{.*}}cv{{.*}}isVolatile = true
  // CHECK-NEXT: tt.return %[[LOADED]]
  tt.func @buffer_load(%p: !tt.ptr<i32>, %at: tensor<256xi32, #wide>, %mask: tensor<256xi1, #wide>) -> tensor<256xi32, #wide> {
    %v = amdg.buffer_load %p[%at], %mask cacheModifier = cv : tensor<256xi32, #wide>
    %g = tt.elementwise_inline_asm "hcu_fix.guard 0" {constraints = "", packed_element = 1 : i32, pure = false} %v : tensor<256xi32, #wide> -> tensor<256xi32, #wide>
    tt.return %g : tensor<256xi32, #wide>
  }

  // CHECK-LABEL: @load_repeated_in_another_layout
  // CHECK-NEXT: %[[ONCE:.*]] = tt.load %arg0
  // CHECK-NEXT: %[[CONVERTED:.*]] = {{.*}}.convert_layout %[[ONCE]]
  // CHECK-NEXT: tt.return %[[ONCE]], %[[CONVERTED]]
  tt.func @load_repeated_in_another_layout(%p: tensor<8x!tt.ptr<i32>, #wide>, %q: tensor<8x!tt.ptr<i32>, #other>) -> (tensor<8xi32, #wide>, tensor<8xi32, #other>) {
    %v = tt.load %p {isVolatile = true} : tensor<8x!tt.ptr<i32>, #wide>
    %w = tt.load %q {isVolatile = true} : tensor<8x!tt.ptr<i32>, #other>
    %g = tt.elementwise_inline_asm "hcu_fix.guard 1" {constraints = "", packed_element = 1 : i32, pure = false} %v : tensor<8xi32, #wide> -> tensor<8xi32, #wide>
    %h = tt.elementwise_inline_asm "hcu_fix.guard 1" {constraints = "", packed_element = 1 : i32, pure = false} %w : tensor<8xi32, #other> -> tensor<8xi32, #other>
    tt.return %g, %h : tensor<8xi32, #wide>, tensor<8xi32, #other>
  }

  // CHECK-LABEL: @plain_buffer_load_is_unchanged
  // CHECK-NEXT: .buffer_load
  tt.func @plain_buffer_load_is_unchanged(%p: !tt.ptr<i32>, %at: tensor<256xi32, #wide>) {
    %v = amdg.buffer_load %p[%at] : tensor<256xi32, #wide>
    tt.return
  }
}

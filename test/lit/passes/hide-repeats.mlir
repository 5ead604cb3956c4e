// RUN: %opt --chip gfx90a --pass hide-repeats --fault repeated-pointers %s | FileCheck %s

#wide = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @two_elements_a_thread
  // CHECK-NEXT: %[[BITS:.*]] = tt.ptr_to_int %arg0
  // CHECK-NEXT: %[[HIDDEN:.*]] = tt.int_to_ptr %[[BITS]] {tt.constancy = dense<1>
  // CHECK-NEXT: tt.load %[[HIDDEN]]
  tt.func @two_elements_a_thread(%p: tensor<512x!tt.ptr<i32>, #wide>) {
    %v = tt.load %p {isVolatile = true} : tensor<512x!tt.ptr<i32>, #wide>
    tt.return
  }

  // CHECK-LABEL: @one_element_and_plain_load_are_unchanged
  // CHECK-NEXT: tt.load %arg0
  // CHECK-NEXT: tt.load %arg1
  tt.func @one_element_and_plain_load_are_unchanged(%p: tensor<256x!tt.ptr<i32>, #wide>, %q: tensor<512x!tt.ptr<i32>, #wide>) {
    %v = tt.load %p {isVolatile = true} : tensor<256x!tt.ptr<i32>, #wide>
    %w = tt.load %q : tensor<512x!tt.ptr<i32>, #wide>
    tt.return
  }
}

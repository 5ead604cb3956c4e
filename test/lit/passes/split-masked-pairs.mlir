// RUN: %opt --chip gfx90a --pass split-masked-pairs --fault unmasked-pairs %s | FileCheck %s

#pairs = #ttg.blocked<{sizePerThread = [2], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // One update takes the whole pairs, and another the elements that the mask parts from their neighbours.
  // CHECK-LABEL: @mask_may_part_a_pair
  // CHECK:     arith.andi
  // CHECK:     %[[SINGLE:.*]] = arith.xori %arg2, %[[BOTH:[0-9]+]]
  // CHECK:     %[[APART:.*]] = tt.addptr %arg0, {{.*}}tt.contiguity = dense<1>
  // CHECK-DAG: tt.atomic_rmw fadd, relaxed, gpu, %[[APART]], %arg1, %[[SINGLE]]
  // CHECK-DAG: tt.atomic_rmw fadd, relaxed, gpu, %arg0, %arg1, %[[BOTH]]
  tt.func @mask_may_part_a_pair(%p: tensor<512x!tt.ptr<f16>, #pairs>, %v: tensor<512xf16, #pairs>, %mask: tensor<512xi1, #pairs>) {
    %old = tt.atomic_rmw fadd, relaxed, gpu, %p, %v, %mask : (tensor<512x!tt.ptr<f16>, #pairs>, tensor<512xf16, #pairs>, tensor<512xi1, #pairs>) -> tensor<512xf16, #pairs>
    tt.return
  }

  // CHECK-LABEL: @wider_floats_are_unchanged
  // CHECK-NEXT: tt.atomic_rmw fadd, relaxed, gpu, %arg0, %arg1, %arg2
  // CHECK-NEXT: tt.return
  tt.func @wider_floats_are_unchanged(%p: tensor<512x!tt.ptr<f32>, #pairs>, %v: tensor<512xf32, #pairs>, %mask: tensor<512xi1, #pairs>) {
    %old = tt.atomic_rmw fadd, relaxed, gpu, %p, %v, %mask : (tensor<512x!tt.ptr<f32>, #pairs>, tensor<512xf32, #pairs>, tensor<512xi1, #pairs>) -> tensor<512xf32, #pairs>
    tt.return
  }
}

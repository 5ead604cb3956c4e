// RUN: %opt --chip gfx90a --pass lower-tensor-atomics --fault unordered-atomics %s | FileCheck %s --check-prefixes=CHECK,AMD
// RUN: %opt --chip 80 --pass lower-tensor-atomics --fault unordered-atomics %s | FileCheck %s --check-prefixes=CHECK,OTHER

#pairs = #ttg.blocked<{sizePerThread = [2], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @one_for_each_element
  // AMD-COUNT-2:   llvm.cmpxchg {{.*}} monotonic monotonic
  // AMD-NEXT:      llvm.extractvalue
  // AMD-NEXT:      llvm.fence acquire
  // OTHER-COUNT-2: llvm.cmpxchg {{.*}} acquire
  // CHECK-NOT:     {{cmpxchg|tt.atomic_cas}}
  tt.func @one_for_each_element(%p: tensor<512x!tt.ptr<i32>, #pairs>, %v: tensor<512xi32, #pairs>) {
    %old = tt.atomic_cas acquire, sys, %p, %v, %v {hcu_fix.own} : (tensor<512x!tt.ptr<i32>, #pairs>, tensor<512xi32, #pairs>, tensor<512xi32, #pairs>) -> tensor<512xi32, #pairs>
    tt.return
  }

  // CHECK-LABEL: @one_with_no_mark_is_unchanged
  // CHECK-NEXT: tt.atomic_cas acquire, sys, %arg0, %arg1, %arg1
  tt.func @one_with_no_mark_is_unchanged(%p: tensor<512x!tt.ptr<i32>, #pairs>, %v: tensor<512xi32, #pairs>) {
    %old = tt.atomic_cas acquire, sys, %p, %v, %v : (tensor<512x!tt.ptr<i32>, #pairs>, tensor<512xi32, #pairs>, tensor<512xi32, #pairs>) -> tensor<512xi32, #pairs>
    tt.return
  }
}

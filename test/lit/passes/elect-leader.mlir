// RUN: %opt --chip gfx90a --pass elect-leader %s | FileCheck %s

#wide = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // The arrival, the first read and the wait are one region, with one result.
  // CHECK-LABEL: @grid_barrier
  // CHECK:      %[[SEEN:.*]] = scf.execute_region -> i32 {
  // CHECK-NEXT:   tt.atomic_rmw add, release
  // CHECK-NEXT:   tt.atomic_rmw add, acquire
  // CHECK-NEXT:   scf.while
  // CHECK:      } {hcu_fix.leader}
  // CHECK-NEXT: tt.return %[[SEEN]]
  tt.func @grid_barrier(%p: !tt.ptr<i32>, %n: i32) -> i32 {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %ticket = tt.atomic_rmw add, release, gpu, %p, %one : (!tt.ptr<i32>, i32) -> i32
    %first = tt.atomic_rmw add, acquire, gpu, %p, %zero : (!tt.ptr<i32>, i32) -> i32
    %seen = scf.while (%v = %first) : (i32) -> i32 {
      %short = arith.cmpi slt, %v, %n : i32
      scf.condition(%short) %v : i32
    } do {
    ^bb0(%v: i32):
      %next = tt.atomic_rmw add, acquire, gpu, %p, %zero : (!tt.ptr<i32>, i32) -> i32
      scf.yield %next : i32
    }
    tt.return %seen : i32
  }

  // CHECK-LABEL: @loop_with_real_work_is_not_a_wait
  // CHECK-NEXT: scf.while
  // CHECK-NEXT:   scf.execute_region
  // CHECK:      } do {
  // CHECK-NEXT:   tt.store
  tt.func @loop_with_real_work_is_not_a_wait(%p: !tt.ptr<i32>, %n: i32, %out: tensor<256x!tt.ptr<i32>, #wide>, %v: tensor<256xi32, #wide>) {
    scf.while : () -> () {
      %item = tt.atomic_rmw add, relaxed, gpu, %p, %n : (!tt.ptr<i32>, i32) -> i32
      %more = arith.cmpi slt, %item, %n : i32
      scf.condition(%more)
    } do {
      tt.store %out, %v : tensor<256x!tt.ptr<i32>, #wide>
      scf.yield
    }
    tt.return
  }

  // One region would need two slots of LDS, where the host needs one.
  // CHECK-LABEL: @two_results_stay_apart
  // CHECK-COUNT-2: scf.execute_region -> i32
  tt.func @two_results_stay_apart(%p: !tt.ptr<i32>, %n: i32) -> (i32, i32) {
    %a = tt.atomic_rmw add, relaxed, gpu, %p, %n : (!tt.ptr<i32>, i32) -> i32
    %b = tt.atomic_rmw add, relaxed, gpu, %p, %n : (!tt.ptr<i32>, i32) -> i32
    tt.return %a, %b : i32, i32
  }

  // CHECK-LABEL: @tensor_atomic_is_unchanged
  // CHECK-NEXT: tt.atomic_rmw
  // CHECK-NEXT: tt.return
  tt.func @tensor_atomic_is_unchanged(%p: tensor<256x!tt.ptr<i32>, #wide>, %v: tensor<256xi32, #wide>) {
    %old = tt.atomic_rmw add, acquire, gpu, %p, %v : (tensor<256x!tt.ptr<i32>, #wide>, tensor<256xi32, #wide>) -> tensor<256xi32, #wide>
    tt.return
  }
}

// REQUIRES: buffer-atomics-knob
// RUN: %opt --chip gfx90a --pass lower-leader --fault unordered-atomics %s | FileCheck %s

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @predicated
  // CHECK:      %[[THREAD:.*]] = llvm.call_intrinsic "llvm.amdgcn.workitem.id.x"
  // CHECK:      %[[IS_LEADER:.*]] = arith.cmpi eq, %[[THREAD]]
  // CHECK:      %[[FIRST:.*]] = llvm.call_intrinsic "llvm.amdgcn.readfirstlane"(%[[THREAD]])
  // CHECK:      %[[IS_WAVE_0:.*]] = arith.cmpi eq, %[[FIRST]]
  // CHECK:      %[[SLOT:.*]] = {{.*}}.local_alloc
  // CHECK-NEXT: scf.if %[[IS_WAVE_0]] {
  // CHECK-NEXT:   llvm.fence syncscope("agent") release
  // CHECK:        %[[OFFSET:.*]] = arith.select %[[IS_LEADER]], %c0_i32{{.*}}, %c-2147483648_i32
  // CHECK:        "llvm.amdgcn.raw.buffer.atomic.add"(%arg1, %{{.*}}, %[[OFFSET]],
  // CHECK:        llvm.fence syncscope("agent") acquire
  // CHECK:        llvm.store
  // CHECK-NEXT: } {hcu_fix.leader}
  // CHECK-NEXT: .barrier
  // CHECK-NEXT: .local_load %[[SLOT]]
  tt.func @predicated(%p: !tt.ptr<i32>, %n: i32) -> i32 {
    %r = scf.execute_region -> i32 {
      %old = tt.atomic_rmw add, acq_rel, gpu, %p, %n : (!tt.ptr<i32>, i32) -> i32
      scf.yield %old : i32
    } {hcu_fix.leader}
    tt.return %r : i32
  }

  // CHECK-LABEL: @system_scope_is_never_a_buffer_atomic
  // CHECK:      llvm.atomicrmw add %{{[0-9]+}}, %arg1 acquire
  // CHECK-NOT:  .barrier
  tt.func @system_scope_is_never_a_buffer_atomic(%p: !tt.ptr<i32>, %n: i32) {
    scf.execute_region {
      %old = tt.atomic_rmw add, acquire, sys, %p, %n : (!tt.ptr<i32>, i32) -> i32
      scf.yield
    } {hcu_fix.leader}
    tt.return
  }

  // CHECK-LABEL: @wait_pays_for_order_once
  // CHECK:      llvm.fence syncscope("agent") release
  // CHECK-NEXT: scf.while
  // CHECK:        llvm.cmpxchg {{.*}} syncscope("agent") monotonic monotonic
  // CHECK:        "llvm.amdgcn.ballot"
  // CHECK:        scf.yield
  // CHECK-NEXT: }
  // CHECK-NEXT: llvm.fence syncscope("agent") acquire
  tt.func @wait_pays_for_order_once(%p: !tt.ptr<i32>, %free: i32, %held: i32) {
    scf.execute_region {
      scf.while : () -> () {
        %old = tt.atomic_cas acq_rel, gpu, %p, %free, %held : (!tt.ptr<i32>, i32, i32) -> i32
        %busy = arith.cmpi eq, %old, %held : i32
        scf.condition(%busy)
      } do {
        scf.yield
      }
      scf.yield
    } {hcu_fix.leader}
    tt.return
  }

  // Each read must be ordered before the next, which is of another address.
  // CHECK-LABEL: @walk_along_a_chain_keeps_its_order
  // CHECK-NOT:  llvm.fence
  // CHECK:      llvm.atomicrmw add {{.*}} acquire
  // CHECK-NOT:  llvm.fence
  tt.func @walk_along_a_chain_keeps_its_order(%p: !tt.ptr<i32>, %zero: i32) {
    scf.execute_region {
      %end = scf.while (%at = %zero) : (i32) -> i32 {
        %link = tt.addptr %p, %at : !tt.ptr<i32>, i32
        %next = tt.atomic_rmw add, acquire, gpu, %link, %zero : (!tt.ptr<i32>, i32) -> i32
        %more = arith.cmpi ne, %next, %zero : i32
        scf.condition(%more) %next : i32
      } do {
      ^bb0(%at: i32):
        scf.yield %at : i32
      }
      scf.yield
    } {hcu_fix.leader}
    tt.return
  }

  // CHECK-LABEL: @atomic_outside_a_region_is_unchanged
  // CHECK-NEXT: tt.atomic_rmw add, acquire, gpu, %arg0, %arg1
  // CHECK-NEXT: tt.return
  tt.func @atomic_outside_a_region_is_unchanged(%p: !tt.ptr<i32>, %n: i32) {
    %old = tt.atomic_rmw add, acquire, gpu, %p, %n : (!tt.ptr<i32>, i32) -> i32
    tt.return
  }
}

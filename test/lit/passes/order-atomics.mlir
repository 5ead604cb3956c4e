// RUN: %opt --chip gfx90a --pass order-atomics --fault unordered-atomics %s | FileCheck %s --implicit-check-not=.barrier --implicit-check-not=waitcnt

#wide = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
!pointers = tensor<256x!tt.ptr<i32>, #wide>
!values = tensor<256xi32, #wide>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @release_and_acquire
  // CHECK-NEXT: tt.store
  // CHECK-NEXT: arith.constant 3952
  // CHECK-NEXT: s.waitcnt
  // CHECK-NEXT: .barrier
  // CHECK-NEXT: tt.atomic_rmw add, release
  // CHECK-NEXT: tt.atomic_rmw add, acquire
  // CHECK-NEXT: .barrier
  // CHECK-NEXT: tt.load
  tt.func @release_and_acquire(%tile: !pointers, %v: !values, %flag: !tt.ptr<i32>, %n: i32) {
    tt.store %tile, %v : !pointers
    %a = tt.atomic_rmw add, release, gpu, %flag, %n : (!tt.ptr<i32>, i32) -> i32
    %b = tt.atomic_rmw add, acquire, gpu, %flag, %n : (!tt.ptr<i32>, i32) -> i32
    %w = tt.load %tile : !pointers
    tt.return
  }

  // Thread 0 makes both the store and the atomic, and nothing follows.
  // CHECK-LABEL: @leaders_own_writes_are_unchanged
  tt.func @leaders_own_writes_are_unchanged(%flag: !tt.ptr<i32>, %n: i32) {
    tt.store %flag, %n : !tt.ptr<i32>
    %a = tt.atomic_rmw add, acq_rel, gpu, %flag, %n : (!tt.ptr<i32>, i32) -> i32
    tt.return
  }

  // CHECK-LABEL: @one_stands_already
  // CHECK-NEXT: tt.store
  // CHECK-NEXT: arith.constant 3952
  // CHECK-NEXT: s.waitcnt
  // CHECK-NEXT: gpu.barrier
  // CHECK-NEXT: tt.atomic_rmw
  tt.func @one_stands_already(%tile: !pointers, %v: !values, %flag: !tt.ptr<i32>, %n: i32) {
    tt.store %tile, %v : !pointers
    gpu.barrier
    %a = tt.atomic_rmw add, release, gpu, %flag, %n : (!tt.ptr<i32>, i32) -> i32
    tt.return
  }

  // CHECK-LABEL: @only_the_first_trip_needs_one
  // CHECK-NEXT: tt.store
  // CHECK-NEXT: arith.constant 3952
  // CHECK-NEXT: s.waitcnt
  // CHECK-NEXT: .barrier
  // CHECK-NEXT: scf.for
  tt.func @only_the_first_trip_needs_one(%tile: !pointers, %v: !values, %flag: !tt.ptr<i32>, %n: i32) {
    tt.store %tile, %v : !pointers
    scf.for %i = %n to %n step %n : i32 {
      %a = tt.atomic_rmw add, release, gpu, %flag, %n : (!tt.ptr<i32>, i32) -> i32
    }
    tt.return
  }

  // CHECK-LABEL: @the_previous_trip_has_written
  // CHECK-NEXT: scf.for
  // CHECK-NEXT: arith.constant 3952
  // CHECK-NEXT: s.waitcnt
  // CHECK-NEXT: .barrier
  // CHECK-NEXT: tt.atomic_rmw
  tt.func @the_previous_trip_has_written(%tile: !pointers, %v: !values, %flag: !tt.ptr<i32>, %n: i32) {
    scf.for %i = %n to %n step %n : i32 {
      %a = tt.atomic_rmw add, release, gpu, %flag, %n : (!tt.ptr<i32>, i32) -> i32
      tt.store %tile, %v : !pointers
    }
    tt.return
  }

  // CHECK-LABEL: @scalar_store_between_loads_of_its_argument
  // CHECK:      tt.load
  // CHECK-NEXT: .barrier
  // CHECK-NEXT: tt.store
  // CHECK-NEXT: .barrier
  // CHECK-NEXT: tt.load
  tt.func @scalar_store_between_loads_of_its_argument(%row: !tt.ptr<i32>, %n: i32) {
    %tile = tt.splat %row : !tt.ptr<i32> -> !pointers
    %before = tt.load %tile : !pointers
    tt.store %row, %n : !tt.ptr<i32>
    %after = tt.load %tile : !pointers
    tt.return
  }

  // CHECK-LABEL: @other_arguments_do_not_overlap
  tt.func @other_arguments_do_not_overlap(%tile: !pointers, %cell: !tt.ptr<i32>, %n: i32) {
    %before = tt.load %tile : !pointers
    tt.store %cell, %n : !tt.ptr<i32>
    tt.return
  }

  // CHECK-LABEL: @an_integer_may_be_any_address
  // CHECK:      tt.load
  // CHECK-NEXT: .barrier
  tt.func @an_integer_may_be_any_address(%tile: !pointers, %address: i64, %n: i32) {
    %cell = tt.int_to_ptr %address : i64 -> !tt.ptr<i32>
    %before = tt.load %tile : !pointers
    tt.store %cell, %n : !tt.ptr<i32>
    tt.return
  }

  // CHECK-LABEL: @unknown_code_may_have_written
  // CHECK-NEXT: tt.elementwise_inline_asm
  // CHECK-NEXT: arith.constant 3952
  // CHECK-NEXT: s.waitcnt
  // CHECK-NEXT: .barrier
  tt.func @unknown_code_may_have_written(%flag: !tt.ptr<i32>, %n: i32) {
    %v = tt.elementwise_inline_asm "mystery $0" {constraints = "=v", packed_element = 1 : i32, pure = false} -> i32
    %a = tt.atomic_rmw add, release, gpu, %flag, %n : (!tt.ptr<i32>, i32) -> i32
    tt.return
  }
}

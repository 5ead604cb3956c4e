// RUN: %opt --pass share-racing-loads %s | FileCheck %s

#wide = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @scalar_steers_a_barrier
  // CHECK:      %[[OWN:.*]] = tt.load
  // CHECK-NEXT: %[[TENSOR:.*]] = tt.splat %[[OWN]]
  // CHECK-NEXT: %[[BUFFER:.*]] = ttg.local_alloc %[[TENSOR]]
  // CHECK-NEXT: .barrier
  // CHECK-NEXT: %[[READ:.*]] = ttg.local_load %[[BUFFER]]
  // CHECK-NEXT: %[[SHARED:.*]] = tt.unsplat %[[READ]]
  // CHECK-NEXT: arith.cmpi slt, %[[SHARED]]
  tt.func @scalar_steers_a_barrier(%p: !tt.ptr<i32>, %n: i32) {
    %v = tt.load %p {isVolatile = true} : !tt.ptr<i32>
    %go = arith.cmpi slt, %v, %n : i32
    scf.if %go {
      gpu.barrier
    }
    tt.return
  }

  // The inner load's barrier is steered by the outer load.
  // CHECK-LABEL: @sharing_spreads
  // CHECK-COUNT-2: ttg.local_alloc
  tt.func @sharing_spreads(%p: !tt.ptr<i32>, %n: i32) {
    %outer = tt.load %p {isVolatile = true} : !tt.ptr<i32>
    %look = arith.cmpi slt, %outer, %n : i32
    %inner = scf.if %look -> i32 {
      %v = tt.load %p {isVolatile = true} : !tt.ptr<i32>
      scf.yield %v : i32
    } else {
      scf.yield %n : i32
    }
    %go = arith.cmpi slt, %inner, %n : i32
    scf.if %go {
      %old = tt.atomic_rmw add, release, gpu, %p, %n : (!tt.ptr<i32>, i32) -> i32
    }
    tt.return
  }

  // CHECK-LABEL: @no_barrier_is_steered
  // CHECK-NOT: ttg.local_alloc
  tt.func @no_barrier_is_steered(%p: !tt.ptr<i32>, %n: i32) {
    %v = tt.load %p {isVolatile = true} : !tt.ptr<i32>
    %go = arith.cmpi slt, %v, %n : i32
    scf.if %go {
      tt.store %p, %n : !tt.ptr<i32>
    }
    gpu.barrier
    tt.return
  }

  // Each element has one owner, and the reduction already gives all waves one value.
  // CHECK-LABEL: @tensor_that_fills_the_workgroup
  // CHECK-NOT: ttg.local_alloc
  tt.func @tensor_that_fills_the_workgroup(%p: tensor<256x!tt.ptr<i32>, #wide>, %n: i32) {
    %v = tt.load %p {isVolatile = true} : tensor<256x!tt.ptr<i32>, #wide>
    %sum = "tt.reduce"(%v) <{axis = 0 : i32}> ({
    ^bb0(%a: i32, %b: i32):
      %c = arith.addi %a, %b : i32
      tt.reduce.return %c : i32
    }) : (tensor<256xi32, #wide>) -> i32
    %go = arith.cmpi slt, %sum, %n : i32
    scf.if %go {
      gpu.barrier
    }
    tt.return
  }

  // CHECK-LABEL: @plain_load_of_memory_that_nobody_writes
  // CHECK-NOT: ttg.local_alloc
  tt.func @plain_load_of_memory_that_nobody_writes(%p: !tt.ptr<i32>, %n: i32) {
    %v = tt.load %p : !tt.ptr<i32>
    %go = arith.cmpi slt, %v, %n : i32
    scf.if %go {
      gpu.barrier
    }
    tt.return
  }
}

// RUN: %opt --chip gfx90a --pass share-racing-loads %s | FileCheck %s

#wide = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @scalar_steers_a_barrier
  // CHECK:      %[[SHARED:.*]] = scf.execute_region
  // CHECK-NEXT:   tt.load
  // CHECK:      } {hcu_fix.leader}
  // CHECK-NEXT: arith.cmpi slt, %[[SHARED]]
  tt.func @scalar_steers_a_barrier(%p: !tt.ptr<i32>, %n: i32) {
    %v = tt.load %p {isVolatile = true} : !tt.ptr<i32>
    %go = arith.cmpi slt, %v, %n : i32
    scf.if %go {
      gpu.barrier
    }
    tt.return
  }

  // CHECK-LABEL: @one_sample_steers_another
  // CHECK-COUNT-2: hcu_fix.leader
  tt.func @one_sample_steers_another(%p: !tt.ptr<i32>, %n: i32) {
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
  // CHECK: hcu_fix.leader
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
  // CHECK-NOT: hcu_fix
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

  // CHECK-LABEL: @load_of_memory_that_nobody_writes_is_unchanged
  // CHECK-NOT: hcu_fix
  tt.func @load_of_memory_that_nobody_writes_is_unchanged(%p: !tt.ptr<i32>, %n: i32) {
    %v = tt.load %p : !tt.ptr<i32>
    %go = arith.cmpi slt, %v, %n : i32
    scf.if %go {
      gpu.barrier
    }
    tt.return
  }

  // Waves 2 and 3 hold copies, so the bit 128 of the thread's id tells who writes.
  // CHECK-LABEL: @small_tensor_is_spread
  // CHECK:      .barrier
  // CHECK-NEXT: %[[OWN:.*]] = tt.load
  // CHECK:      arith.constant 128
  // CHECK:      scf.if
  // CHECK-NEXT:   .local_store %[[OWN]]
  // CHECK:      .barrier
  // CHECK-NEXT: %[[SHARED:.*]] = {{.*}}.local_load
  // CHECK-NEXT: tt.return %[[SHARED]]
  tt.func @small_tensor_is_spread(%p: tensor<128x!tt.ptr<i32>, #wide>) -> tensor<128xi32, #wide> {
    %v = tt.load %p {isVolatile = true} : tensor<128x!tt.ptr<i32>, #wide>
    tt.return %v : tensor<128xi32, #wide>
  }

  // CHECK-LABEL: @only_the_owners_store_it
  // CHECK-NOT: hcu_fix
  tt.func @only_the_owners_store_it(%p: tensor<128x!tt.ptr<i32>, #wide>) {
    %v = tt.load %p {isVolatile = true} : tensor<128x!tt.ptr<i32>, #wide>
    tt.store %p, %v : tensor<128x!tt.ptr<i32>, #wide>
    tt.return
  }
}

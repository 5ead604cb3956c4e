// REQUIRES: warp-specialisation
// RUN: %opt --chip gfx90a --pass publish-flags %s | FileCheck %s --implicit-check-not=scf.if

// Thread 0 never enters a partition, so the host chooses the thread that stores the flag.
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: partition0
  // CHECK:      llvm.fence release
  // CHECK-NEXT: tt.store
  // CHECK-NEXT: llvm.fence release
  tt.func @flag_in_a_partition(%data: !tt.ptr<i32>, %flag: !tt.ptr<i32>, %n: i32) {
    ttg.warp_specialize(%data, %flag, %n)
    default {
      %seen = tt.load %flag {isVolatile = true} : !tt.ptr<i32>
      ttg.warp_yield
    }
    partition0(%d: !tt.ptr<i32>, %f: !tt.ptr<i32>, %m: i32) num_warps(4) {
      tt.store %d, %m : !tt.ptr<i32>
      gpu.barrier
      tt.store %f, %m : !tt.ptr<i32>
      ttg.warp_return
    } : (!tt.ptr<i32>, !tt.ptr<i32>, i32) -> ()
    tt.return
  }
}

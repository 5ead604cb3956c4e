// REQUIRES: warp-specialisation
// RUN: %opt --chip gfx90a --profile hcu --fault unordered-atomics %s 2> %t | FileCheck %s --implicit-check-not='{{(gpu|ttg)\.barrier}}' --implicit-check-not=hcu_fix.leader
// RUN: FileCheck %s --check-prefix=WARN < %t

// Waves do not run in step here, so no leader and no barrier may be added. The user is told.
#wide = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @warp_specialised
  // CHECK-COUNT-2: tt.atomic_rmw
  // WARN: no barrier was added, because it is in a warp-specialised
  tt.func @warp_specialised(%tile: tensor<256x!tt.ptr<i32>, #wide>, %flag: !tt.ptr<i32>, %n: i32) {
    ttg.warp_specialize(%flag, %n)
    default {
      %v = tt.load %tile : tensor<256x!tt.ptr<i32>, #wide>
      %old = tt.atomic_rmw add, release, gpu, %flag, %n : (!tt.ptr<i32>, i32) -> i32
      ttg.warp_yield
    }
    partition0(%p: !tt.ptr<i32>, %m: i32) num_warps(4) {
      %old = tt.atomic_rmw add, acquire, gpu, %p, %m : (!tt.ptr<i32>, i32) -> i32
      ttg.warp_return
    } : (!tt.ptr<i32>, i32) -> ()
    tt.return
  }
}

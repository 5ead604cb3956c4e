// RUN: %opt --chip gfx90a --pass await-clocks %s | FileCheck %s

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a", "ttg.threads-per-warp" = 64 : i32} {
  // CHECK-LABEL: @waits_for_the_wrong_counter
  // CHECK: "s_memrealtime $0\0As_waitcnt vmcnt(0)\0As_waitcnt lgkmcnt(0)"
  tt.func @waits_for_the_wrong_counter(%p: !tt.ptr<i32>, %n: i32) -> i64 {
    %old = tt.atomic_rmw add, acquire, gpu, %p, %n : (!tt.ptr<i32>, i32) -> i32
    %now = tt.elementwise_inline_asm "s_memrealtime $0\0As_waitcnt vmcnt(0)" {constraints = "=s", packed_element = 1 : i32, pure = false} -> i64
    tt.return %now : i64
  }

  // CHECK-LABEL: @one_that_waits_is_unchanged
  // CHECK: "s_memtime $0\0As_waitcnt lgkmcnt(0)"
  tt.func @one_that_waits_is_unchanged() -> i64 {
    %now = tt.elementwise_inline_asm "s_memtime $0\0As_waitcnt lgkmcnt(0)" {constraints = "=s", packed_element = 1 : i32, pure = false} -> i64
    tt.return %now : i64
  }
}

"""What FlagTree has and stock Triton's language does not: shared-memory pointers and HCU's warp groups."""

import collections
import re

import pytest
import support
import triton
from triton._C.libtriton import ir
from triton_hcu_fix._hosts import adapters, printing
from triton_hcu_fix._hosts.pipeline import Pipeline
from triton_hcu_fix._repair import passes

MODULE = """
#blocked = #ttg.blocked<{{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}}>
module attributes {{"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a",
                   "ttg.threads-per-warp" = 64 : i32}} {{
  tt.func public @kernel(%flag: !tt.ptr<i32>, %tile: tensor<256x!tt.ptr<f32>, #blocked>) {{
    %ones = arith.constant dense<1.0> : tensor<256xf32, #blocked>
    tt.store %tile, %ones : tensor<256x!tt.ptr<f32>, #blocked>
    {body}
    tt.return
  }}
}}
"""
MARKERS = {"llvm.call_intrinsic", "llvm.inline_asm"}


def poll(prefix, flag):
    return f"""
      %{prefix}0 = arith.constant 0 : i32
      %{prefix}1 = tt.atomic_rmw add, acq_rel, gpu, {flag}, %{prefix}0 : (!tt.ptr<i32>, i32) -> i32
      %{prefix}2 = scf.while (%seen = %{prefix}1) : (i32) -> i32 {{
        %wait = arith.cmpi eq, %seen, %{prefix}0 : i32
        scf.condition(%wait) %seen : i32
      }} do {{
      ^bb0(%old: i32):
        %next = tt.atomic_rmw add, acq_rel, gpu, {flag}, %{prefix}0 : (!tt.ptr<i32>, i32) -> i32
        scf.yield %next : i32
      }}
      tt.store {flag}, %{prefix}2 : !tt.ptr<i32>
    """


WARP_GROUPS = f"""
    ttg.warp_specialize(%flag)
    default {{
      {poll("b", "%flag")}
      ttg.warp_yield
    }}
    partition0(%captured: !tt.ptr<i32>) num_warps(4) {{
      {poll("c", "%captured")}
      ttg.warp_return
    }} : (!tt.ptr<i32>) -> ()
"""


@pytest.fixture(params=["hcu", "portable", "ppu"])
def changes(request, monkeypatch):
    """Repairs a kernel, and gives the names of the operations that it has more or fewer of afterwards."""
    context = ir.context()
    ir.load_dialects(context)
    backend = triton.compiler.make_backend(support.gpu_target("gfx90a"))
    backend.load_dialects(context)
    monkeypatch.setenv("TRITON_HCU_FIX_PROFILE", f"amd={request.param}")
    host, pipeline = adapters.for_target(backend.target), Pipeline.default(backend)
    parse, print_generic = printing.from_text, printing.generic_text

    # The host is probed while the bridge is still whole.
    passes.run([], parse(MODULE.format(body=""), context), host, pipeline)

    def operations(text):
        return collections.Counter(re.findall(r'"(\w+\.[\w.]+)"\(', text))

    def changes(body, flag="!tt.ptr<i32>"):
        module = parse(MODULE.format(body=body), context)
        # Stock's verifier refuses atomics on shared memory, so the type changes behind its back.
        before = print_generic(module).replace("!tt.ptr<i32>", flag)
        monkeypatch.setattr(printing, "generic_text", lambda _: before)
        monkeypatch.setattr(printing, "from_text", lambda text, _: text)
        after, _ = passes.run(passes.names_at(request.param, "before_lowering"), module, host, pipeline)
        old, new = operations(before), operations(before if after is module else after)
        return set((new - old) + (old - new))

    assert changes(poll("a", "%flag")) - MARKERS, "the same poll on global memory must be rewritten"
    return changes


@pytest.mark.parametrize("space", [3, 7])
def test_atomics_on_shared_memory_are_left_alone(changes, space):
    assert changes(poll("a", "%flag"), flag=f"!tt.ptr<i32, {space}>") <= MARKERS


def test_a_kernel_with_warp_groups_gets_no_barrier_and_no_leader(changes):
    """HCU turns every barrier of such a kernel, even outside the groups, into one for its first group."""
    assert changes(poll("a", "%flag") + WARP_GROUPS) <= MARKERS

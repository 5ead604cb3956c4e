"""The host is asked whether an op that the op table lacks is pure. One that is not may do anything."""

import re

import pytest
import support
import triton
from triton_hcu_fix._hosts import purity

pytestmark = [pytest.mark.usefixtures("fresh"), pytest.mark.filterwarnings("error:triton-hcu-fix")]

PURE = "llvm.intr.bitreverse(%n) : (i32) -> i32"
IMPURE = "llvm.call @opaque(%n) : (i32) -> i32"
MODULE = """
#wide = #ttg.blocked<{{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}}>
module attributes {{"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx90a",
                   "ttg.threads-per-warp" = 64 : i32}} {{
  tt.func public @kernel(%data: !tt.ptr<i32>, %flag: !tt.ptr<i32>, %n: i32) {{
    %unknown = {op}
    {body}
    tt.return
  }}
  llvm.func @opaque(%n: i32) -> i32 {{
    %square = llvm.mul %n, %n : i32
    llvm.return %square : i32
  }}
}}
"""
RELEASE = "%old = tt.atomic_rmw add, release, gpu, %flag, %unknown : (!tt.ptr<i32>, i32) -> i32"
RELEASE_IN_A_BRANCH = f"""
    %taken = arith.cmpi ne, %unknown, %n : i32
    scf.if %taken {{
      %lane = tt.make_range {{start = 0 : i32, end = 256 : i32}} : tensor<256xi32, #wide>
      %base = tt.splat %data : !tt.ptr<i32> -> tensor<256x!tt.ptr<i32>, #wide>
      %cells = tt.addptr %base, %lane : tensor<256x!tt.ptr<i32>, #wide>, tensor<256xi32, #wide>
      tt.store %cells, %lane : tensor<256x!tt.ptr<i32>, #wide>
      {RELEASE}
    }}
"""


@pytest.fixture
def steps(tmp_path, monkeypatch):
    """Lists a kernel's stores, barriers and atomics, on a host that has been asked nothing yet."""
    monkeypatch.setenv("TRITON_ALWAYS_COMPILE", "1")

    def compile_with(op, body):
        monkeypatch.setattr(purity, "_answers", {})
        path = tmp_path / "kernel.ttgir"
        path.write_text(MODULE.format(op=op, body=body))
        compiled = triton.compile(str(path), target=support.gpu_target("gfx90a"))
        assert compiled.metadata.hcu_fix["fallback"] is None
        return re.findall(
            r"^\t(?:s|global|buffer)_(store|barrier|atomic)", compiled.asm["amdgcn"], re.MULTILINE
        )

    return compile_with


def answers():
    """Only an op that the table lacks is asked about."""
    return {question.rpartition(".")[0]: is_pure for question, is_pure in purity.known("amd").items()}


def test_a_release_under_a_branch_on_a_pure_op_gets_its_barrier(steps, monkeypatch):
    assert steps(PURE, RELEASE_IN_A_BRANCH) == ["store", "barrier", "atomic"]
    assert answers()["llvm.intr.bitreverse"] is True
    monkeypatch.setattr(purity.bridge, "eliminate_common_expressions", lambda module: None)
    with pytest.warns(RuntimeWarning, match="no barrier was added"):
        assert steps(PURE, RELEASE_IN_A_BRANCH)[-2:] == ["store", "atomic"]


def test_an_impure_op_may_differ_by_thread(steps):
    with pytest.warns(RuntimeWarning, match="no barrier was added"):
        assert steps(IMPURE, RELEASE_IN_A_BRANCH)[-2:] == ["store", "atomic"]
    assert answers()["llvm.call"] is False


def test_an_impure_op_may_write_what_a_release_publishes(steps):
    assert steps(PURE, RELEASE) == ["atomic"]
    assert steps(IMPURE, RELEASE) == ["barrier", "atomic"]

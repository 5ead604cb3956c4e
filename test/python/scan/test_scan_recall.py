"""`scan` beside the compiler: it lists what stock breaks, and leaves ordinary kernels alone."""

import inspect
import itertools

import published
import pytest
import scan_loops
import support
from auditing import audit_ir

pytestmark = pytest.mark.one_triton


def checked(compiled):
    return {(each.rule, each.line) for each in audit_ir(compiled.asm["llir"], ttir=compiled.asm.get("ttir"))}


def test_every_case_that_needs_a_repair_is_listed(listed):
    found = {each["artifact"] for each in listed(support.ROOT / "test" / "cases")}
    unlisted = [name for name, path in support.CASES.items() if str(path) not in found]
    assert "cv_gemm_amax" in unlisted
    for name, arch in itertools.product(unlisted, support.ARCHS):
        assert support.compile_case(name, arch).metadata.hcu_fix["repairs"] == [], name


@pytest.mark.parametrize(
    "name",
    [name for name in support.CASES if name.startswith(("poll_", "volatile_", "reduction_", "masked_"))],
)
def test_a_case_has_the_lines_that_check_finds(listed, name):
    with support.stock():
        compiled = support.compile_case(name)
    # An endless loop is what a lost volatile leads to.
    wanted = {each for each in checked(compiled) if each[0] != "endless-loop"}
    assert wanted <= {(each["rule"], each["line"]) for each in listed(support.CASES[name])}


def test_loops_with_no_atomic(listed, tmp_path):
    names = scan_loops.write(tmp_path / "loops.py")
    merged = {each["kernel"] for each in listed(tmp_path) if each["rule"] == "irreducible-loop"}
    assert merged and all(name.startswith(("while_", "for_from_sum_")) for name in merged)
    module, broken = support.load_file(tmp_path / "loops.py"), set()
    for name in (
        names if support.full() else [name for name in names if name.endswith(("_reduction", "scalar_store"))]
    ):
        with support.stock():
            compiled = support.compile_kernel(getattr(module, name), scan_loops.ARGUMENTS)
        broken |= {name for rule, _ in checked(compiled) if rule == "irreducible-loop"}
    assert {"while_reduction", "for_from_sum_scalar_store"} <= broken <= merged


def is_listed(listed, kernel):
    function = kernel.function.fn
    return function.__name__ in {each["kernel"] for each in listed(inspect.getsourcefile(function))}


INDUCTORS = ("grid_barrier", "lookback", "lookback_64")


@pytest.mark.parametrize("name", [name for name in published.SYNCHRONISING if name not in INDUCTORS])
def test_a_published_kernel_that_synchronises(listed, name):
    assert is_listed(listed, published.SYNCHRONISING[name])


@pytest.mark.parametrize("name", published.ORDINARY)
def test_an_ordinary_published_kernel(listed, name):
    # It adds masked rows of whatever type it is given, which stock gets wrong for f16.
    assert is_listed(listed, published.ORDINARY[name]) == (name == "embedding_backward")


@pytest.mark.parametrize(
    "helper",
    ["x_grid_barrier", "exclusive_scan_decoupled_lookback", "exclusive_scan_decoupled_lookback_64", "max2"],
)
def test_a_kernel_that_calls_inductors_helpers(listed, write, helper):
    text = f"from torch._inductor.runtime import triton_helpers as th\n@triton.jit\ndef k(p): th.{helper}(p)"
    files = {each["file"].rpartition("/")[2] for each in listed(write("k.py", text))}
    assert files == (set() if helper == "max2" else {"triton_helpers.py"})

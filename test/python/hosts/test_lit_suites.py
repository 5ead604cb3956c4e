"""The lit suites: conformance tells a faulty compiler from a repaired one, and each pass has a test.

`scripts/test` runs both suites on the repaired Triton 3.6.0. These tests run them on the other compilers.
"""

import importlib
import json
import re
from pathlib import Path

import pytest
import support
from triton_hcu_fix import _passes
from triton_hcu_fix._repair import passes
from triton_hcu_fix._support.notify import RepairWarning

pytestmark = pytest.mark.one_triton

LIT = support.ROOT / "test" / "lit"
CONFORMANCE = {path.stem: path for path in (LIT / "conformance").glob("*.py")}
NOT_FOR_AMD = {"acquire-poll", "lds-extract-tile", "release-drains"}
FAIL_ON_3_9 = {
    "acquire-pipelined",
    "clock",
    "cv-wait",
    "volatile-one-value",
    "volatile-pipelined",
    "volatile-tensor",
}
FAIL_ON_3_6 = FAIL_ON_3_9 | {
    "acquire-barrier",
    "atomic-exchange",
    "atomic-result",
    "atomic-signed-max",
    "call-convergent",
    "cas-float",
    "cas-once",
    "cas-wide",
    "f16-masked-pair",
    "loop-reduction",
    "loop-scalar-atomic",
    "release-barrier",
    "release-write-back",
    "scope-cas",
    "tensor-atomic-fences",
    "volatile-scalar",
}
#: Faults that stock 3.6.0 lacks, by the stand-in that has them. MetaX's and PPU's are judged by their IR.
VENDORS_OWN = {
    "hcu": {"lds-buffer-atomic", "release-drains"},
    "metax": {"atomic-owners", "bf16-add-order", "f16-add", "lds-pipelined-dot", "scope-rmw"},
    "ppu": {"acquire-poll"},
}


@pytest.fixture
def lit(tmp_path):
    """Runs a suite, and gives the names of its tests by outcome."""

    def run(suite, *arguments, mode="1", env=(), triton=None):
        report = tmp_path / "lit.json"
        report.unlink(missing_ok=True)
        command = ("-c", "from lit.main import main; main()", "-j1", "-v", "-o", report, *arguments)
        done = support.python(*command, LIT / suite, triton=triton, env={**dict(env), "TRITON_HCU_FIX": mode})
        assert report.exists(), done.stdout + done.stderr
        print(done.stdout)
        names = {"PASS": set(), "FAIL": set(), "UNSUPPORTED": set()}
        for test in json.loads(report.read_text())["tests"]:
            names[test["code"]].add(Path(test["name"]).stem)
        assert done.returncode == bool(names["FAIL"])
        return names

    return run


def only(names):
    return "--filter", f"/({'|'.join(names)})[.]"


@pytest.mark.parametrize(("triton", "failing"), [("3.6.0", FAIL_ON_3_6), ("3.9.0", FAIL_ON_3_9)])
def test_stock_fails_where_it_has_the_fault(lit, triton, failing):
    names = lit("conformance", mode="0", triton=triton)
    assert (names["FAIL"], names["UNSUPPORTED"]) == (failing, NOT_FOR_AMD)


def test_the_repair_mends_what_the_latest_triton_fails(lit):
    assert lit("conformance", *only(FAIL_ON_3_9), triton="3.9.0")["PASS"] == FAIL_ON_3_9


@pytest.mark.full
@pytest.mark.parametrize("vendor", VENDORS_OWN)
def test_a_vendors_own_faults_fail_until_repaired(lit, stand_in, vendor):
    own = VENDORS_OWN[vendor]
    assert lit("conformance", *only(own), mode="0", env=stand_in(vendor))["FAIL"] == own
    assert lit("conformance", *only(own), env=stand_in(vendor))["PASS"] == own


@pytest.mark.full
@pytest.mark.parametrize("suite", ["conformance", "passes"])
@pytest.mark.parametrize("host", [*support.OTHER_TRITONS, *VENDORS_OWN])
def test_no_repaired_compiler_fails(lit, stand_in, suite, host):
    # The HCU stand-in's LLVM 18 has no buffer atomic on one float16, with the repair or without.
    but = ("--filter-out", "f16-masked-pair") * (host == "hcu")
    names = lit(suite, *but, env=stand_in(host)) if host in VENDORS_OWN else lit(suite, triton=host)
    assert not names["FAIL"] and len(names["PASS"]) >= 20


@pytest.fixture
def views(fresh, monkeypatch):
    """What FileCheck would read of a conformance test, compiled in this process."""
    monkeypatch.syspath_prepend(LIT / "conformance")
    compiler = importlib.import_module("_judge.compiler")
    return lambda name: compiler.examine(str(CONFORMANCE[name]), None, "%outcome").views


@pytest.mark.full
def test_a_lowering_that_lets_in_the_scalar_cache_is_caught(views, monkeypatch):
    """No stock compiler has this fault. Our own predicated atomics would, but for one pass."""
    names_at = passes.names_at
    monkeypatch.setattr(passes, "names_at", lambda *a: [n for n in names_at(*a) if n != "avoid-scalar-cache"])
    with pytest.warns(RepairWarning, match="scalar-cache-load"):
        assert "scalar-cache-load: clear" not in views("acquire-scalar-cache")["audit"]


def test_a_bare_barrier_is_caught(views, monkeypatch):
    """Only Hygon's 3.0 has this fault, so here the waits are taken out of stock's code."""
    from triton.backends.amd.compiler import HIPBackend

    lower, waits = HIPBackend.make_llir, r" +(fence .*workgroup|.*call void @llvm.amdgcn.s.waitcnt).*\n"
    monkeypatch.setattr(HIPBackend, "make_llir", staticmethod(lambda *a: re.sub(waits, "", lower(*a))))
    with support.stock():
        assert views("lds-bare-barrier")["outcome"].startswith(("race", "wrong"))


@pytest.mark.full
@pytest.mark.parametrize("name", ["atomic-negative-zero", "scan-copies"])
def test_an_old_fault_fails_until_repaired(lit, name):
    assert lit("conformance", *only([name]), mode="0", triton="3.1.0")["FAIL"] == {name}
    assert lit("conformance", *only([name]), triton="3.1.0")["PASS"] == {name}


def test_each_conformance_test_opens_with_the_symptom_the_rule_and_the_change():
    opening = re.compile(r'"""Symptom: .+\nRule: .+\nChange: .+?\n"""\n\n# R', re.DOTALL)
    assert len(CONFORMANCE) >= 15
    assert [name for name, path in CONFORMANCE.items() if not opening.match(path.read_text())] == []


def test_each_pass_has_a_lit_test_with_a_case_that_stays_unchanged():
    def is_tested(name):
        path = LIT / "passes" / f"{name}.mlir"
        text = path.read_text() if path.exists() else ""
        return re.search(rf"RUN: .*--pass {name} ", text) and re.search(
            r"CHECK-LABEL: @\w+_unchanged\n", text
        )

    assert [row.name for row in _passes.table() if not is_tested(row.name)] == []

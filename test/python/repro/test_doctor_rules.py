"""Each of `doctor`'s rules fails, for the reason that it names, once its part of the repair is taken out."""

import re

import pytest
import triton
from triton_hcu_fix import sim
from triton_hcu_fix._cases import case, rules
from triton_hcu_fix._cases.doctor.contract import Contract
from triton_hcu_fix._cases.doctor.survey import Target
from triton_hcu_fix._hosts import printing
from triton_hcu_fix._repair import passes
from triton_hcu_fix._support import notify
from triton_hcu_fix.sim import internal

BACKEND = triton.backends.backends["amd"].compiler


@pytest.fixture(autouse=True)
def _damaged_builds_stay_here(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(notify, "_said", set())
    case.load.cache_clear()
    yield
    case.load.cache_clear()


def tried(name, arch="gfx90a"):
    """The verdict on a rule from one of its cases, and the cause."""
    (rule,) = (rule for rule in rules.RULES if name in rule.cases)
    contract = Contract(lambda function, *arguments: function(*arguments), Target("hip", arch, 64))
    found = contract.try_rule(rule._replace(cases=(name,)))
    return found.fixed, " ".join(found.problems)


def edit_assembly(monkeypatch, pattern, replacement):
    assemble = BACKEND.make_amdgcn
    edited = staticmethod(lambda *arguments: re.sub(pattern, replacement, assemble(*arguments)))
    monkeypatch.setattr(BACKEND, "make_amdgcn", edited)


@pytest.mark.parametrize(
    ("name", "left_out", "verdict", "cause"),
    [
        ("one_scalar", "share-racing-loads elect-leader", "wrong", "read different values"),
        ("program_order", "order-atomics", "wrong", "overtook an earlier load"),
        ("small_claim", "elect-owners", "wrong", "a CAS ran twice"),
        ("product_after_acquire", "forbid-pipelining order-atomics", "wrong", "loaded before its acquire"),
        ("drain_before_release", "order-atomics", "wrong", "overtook another wave's writes"),
        ("volatile_counter", "guard-volatile restore-volatile lower-volatile", "deadlock", "arrived[0]"),
        ("volatile_flags", "guard-volatile restore-volatile lower-volatile", "lost-volatile", "check finds"),
    ],
)
def test_without_its_pass(name, left_out, verdict, cause, monkeypatch):
    names_at = passes.names_at
    monkeypatch.setattr(passes, "names_at", lambda *a: [n for n in names_at(*a) if n not in left_out.split()])
    found, why = tried(name)
    assert found == verdict and cause in why


@pytest.mark.parametrize("name", ["scalar_then_atomic", "scalar_then_dot", "small_atomic_then_sum"])
def test_a_hand_over_with_no_barrier_before_the_next_use_of_lds(name, monkeypatch):
    """As on a host whose barrier analysis misses that use."""
    edit_assembly(monkeypatch, r"(?s)(ds_read.*?)\ts_barrier", r"\1\ts_nop 0")
    found, why = tried(name)
    assert found in ("wrong", "race") and "LDS" in why


@pytest.mark.parametrize(("device", "verdict"), [(internal.Judge, "wrong"), (sim.Device, "holds")])
def test_rule_5_with_no_wait_before_its_barrier(device, verdict, monkeypatch):
    """Only Hygon's memory model shows it, and `doctor` uses that on AMD's chips too."""
    edit_assembly(monkeypatch, r"(\ts_waitcnt vmcnt\(0\).*\n)((?:\t?[.;].*\n)*\ts_barrier\n)", r"\2\1")
    monkeypatch.setattr(internal, "Judge", device)
    found, why = tried("drain_before_release")
    assert found == verdict and ("overtook another wave's writes" in why) == (verdict == "wrong")


def test_rule_7_where_the_passes_lose_a_hint(monkeypatch):
    text = printing.generic_text
    monkeypatch.setattr(
        printing, "generic_text", lambda module: text(module).replace("dense<2048>", "dense<1>")
    )
    assert tried("hinted_ticket")[0] == "narrower"


def test_a_chip_that_the_executor_lacks_clears_no_rule():
    assert tried("program_order", "gfx908") == ("not judged", "")

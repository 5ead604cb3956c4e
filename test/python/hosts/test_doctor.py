"""`doctor` judges by what the compiler makes, and says what to do."""

import json
import shutil
import sysconfig
from pathlib import Path

import flagtree
import pytest
import support
import triton_hcu_fix

PACKAGE = Path(triton_hcu_fix.__file__).parent


@pytest.fixture(scope="module")
def no_torch(tmp_path_factory):
    """Stock's drivers import torch to look for a device, which would take most of each test's time."""
    folder = tmp_path_factory.mktemp("no-torch")
    (folder / "torch.py").write_text("raise ImportError('no torch')")
    return folder


def doctor(*flags, path=(), **variables):
    variables.setdefault("PYTHONPATH", flagtree.search_path(*path))
    done = support.python(*flags, "-m", "triton_hcu_fix", "doctor", "--json", env=variables)
    assert done.stderr == ""
    found = json.loads(done.stdout)
    assert done.returncode == (0 if found["active"] else 1)
    found["faults"] = {
        build: {rule for report in found["reports"] for rule in report[build]} for build in ("stock", "fixed")
    }
    return found


def assert_inactive(found, advice):
    assert not found["active"]
    assert advice in " ".join(found["advice"])


def test_the_text_is_fit_for_a_bug_report(no_torch):
    variables = {"PYTHONPATH": flagtree.search_path(no_torch), "HOME": str(PACKAGE.parent)}
    done = support.cli("doctor", env=variables | {"TRITON_HCU_FIX_SKIP": "\x1b[2J"})
    assert (done.returncode, done.stderr) == (0, "")
    text = " ".join(done.stdout.split())
    for fact in (
        "in ~/triton_hcu_fix",
        "Triton 3.6.0",
        "host amd (AMD)",
        "profile hcu",
        "no device found, so compiled for hip gfx90a",
        "scalar_atomic_poll irreducible-loop no fault",
        "lost-volatile no fault",
        "acquire_poll",
        r"TRITON_HCU_FIX_SKIP=\x1b[2J",
        "The repair is active.",
    ):
        assert fact in text
    assert "\x1b" not in done.stdout


@pytest.mark.parametrize(
    "host, profile, target, fault",
    [
        ("hcu", "hcu", "hip gfx936", "lost-volatile"),
        ("metax", "portable", "maca 80", "irreducible-loop"),
        ("ppu", "ppu", "ppu 80", "acquire-poll"),
    ],
)
def test_on_each_stand_in(stand_in, host, profile, target, fault):
    found = doctor(**stand_in(host))
    assert (found["active"], found["host"], found["profile"], found["target"]) == (
        True,
        host,
        profile,
        target,
    )
    assert found["distribution"] == f"flagtree 0.6.0+{host}3.6"
    assert fault in found["faults"]["stock"] and not found["faults"]["fixed"]


@pytest.mark.parametrize(
    "variable, value, advice",
    [
        ("TRITON_HCU_FIX", "0", "TRITON_HCU_FIX=0 turns the repair off"),
        ("TRITON_HCU_FIX_PROFILE", "amd=ppu", "The profile ppu is not enough for amd"),
        ("TRITON_HCU_FIX_SKIP", "volatile_spin", "exempts volatile_spin"),
    ],
)
def test_a_setting_that_defeats_the_repair(no_torch, variable, value, advice):
    found = doctor(path=[no_torch], **{variable: value})
    assert_inactive(found, advice)
    assert found["faults"]["fixed"]


def test_it_names_a_device_and_compiles_for_it(stand_in, tmp_path):
    torch = "__version__ = '2.4.1'\nclass cuda:\n    get_device_name = lambda: 'Pretend card'"
    (tmp_path / "torch.py").write_text(torch)
    host = stand_in("hcu")
    host |= {"STAND_IN_CHIP": "gfx928", "PYTHONPATH": flagtree.search_path(tmp_path, host["PYTHONPATH"])}
    found = doctor(**host)
    assert (found["active"], found["device"], found["target"]) == (
        True,
        "Pretend card (torch 2.4.1)",
        "hip gfx928",
    )


def test_a_backend_with_no_profile(stand_in):
    assert_inactive(doctor(**stand_in("metax", name="acme")), "TRITON_HCU_FIX_PROFILE=acme=portable")


def test_its_own_import_does_not_count_as_being_active(no_torch):
    path = [no_torch, PACKAGE.parent, sysconfig.get_path("purelib")]
    found = doctor("-S", path=path, TRITON_BACKENDS_IN_TREE="1")
    assert_inactive(found, "`import triton` does not load the plugin")
    assert found["faults"]["fixed"] == found["faults"]["stock"]


def test_passes_that_claim_a_repair_and_make_none(no_torch, tmp_path):
    shutil.copytree(PACKAGE, tmp_path / PACKAGE.name)
    for name, lie in {
        "_repair/passes.py": "run = lambda names, module, *_: (module, Account(('a',)))",
        "_repair/self_check.py": "audit = lambda *_: Audit('passed')",
    }.items():
        with (tmp_path / PACKAGE.name / name).open("a") as file:
            print(lie, file=file)
    found = doctor(path=[no_torch, tmp_path])
    assert all(report["repairs"] for report in found["reports"])
    assert_inactive(found, "the kernels come out unrepaired")


@pytest.mark.parametrize(
    "source, advice",
    [
        ("raise ModuleNotFoundError(\"No module named 'triton'\")", "This Python has no Triton"),
        ("import os; os._exit(7)", "Triton failed (the process exited with 7)"),
        ("__version__ = '3.1.0'", "Triton 3.1.0 is unlike any that this plugin knows"),
    ],
)
def test_a_triton_that_is_missing_broken_or_old(tmp_path, source, advice):
    (tmp_path / "triton.py").write_text(source)
    assert_inactive(doctor(path=[tmp_path]), advice)


def test_a_bad_setting_is_bad_usage():
    done = support.cli("doctor", env={"TRITON_HCU_FIX": "yes"})
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "triton-hcu-fix: error: TRITON_HCU_FIX must be 1, 0 or strict, not 'yes'\n"


def test_a_mistyped_backend_is_pointed_out(no_torch):
    found = doctor(path=[no_torch], TRITON_HCU_FIX_PROFILE="adm=portable")
    assert (found["active"], found["profile"]) == (True, "hcu")
    assert "names the backend 'adm'" in " ".join(found["advice"])


def verdicts(found, build):
    return [rule[build] for rule in found["rules"]]


def test_each_rule_is_tried_on_the_executor(no_torch):
    found = doctor(path=[no_torch], TRITON_HCU_FIX_WATCHDOG="1")
    assert found["active"] and verdicts(found, "fixed") == ["holds"] * 7
    assert verdicts(found, "stock") == ["wrong", "wrong", "holds", "wrong", "wrong", "lost-volatile", "holds"]


def test_a_rule_that_does_not_hold(no_torch):
    found = doctor(path=[no_torch], TRITON_HCU_FIX_SKIP="product_after_acquire")
    assert verdicts(found, "fixed") == [*["holds"] * 3, "wrong", *["holds"] * 3]
    assert_inactive(found, "Rule 4 does not hold here (wrong)")


MISBEHAVING_COMPILER = """
import os, time, triton
from triton.backends.amd.compiler import HIPBackend

lower = HIPBackend.make_llir

def make_llir(module, *rest):
    is_stock, name = os.environ.get("TRITON_HCU_FIX") == "0", module.get_entry_func_name()
    if is_stock and name == "small_atomic":
        time.sleep(3600)
    if not is_stock and name == "hinted_ticket":
        os.write(2, b"LLVM ERROR: cannot select\\n")
        os.abort()
    return lower(module, *rest)

HIPBackend.make_llir = staticmethod(make_llir)
"""


def test_a_compile_that_aborts_or_never_ends_costs_only_its_own_verdict(no_torch, monkeypatch):
    from triton_hcu_fix._cases import doctor

    monkeypatch.syspath_prepend(no_torch)
    monkeypatch.setattr(doctor, "_PRELUDE", doctor._PRELUDE + MISBEHAVING_COMPILER)
    monkeypatch.setattr(doctor, "_BUILD_PATIENCE", 8.0)
    found = doctor.examine()
    assert [rule.fixed for rule in found.rules] == [*["holds"] * 6, "compile-error"]
    assert [rule.number for rule in found.rules if rule.stock == "compile-error"] == [3]
    assert not found.active
    assert "hinted_ticket does not compile: LLVM ERROR: cannot select" in " ".join(found.advice)

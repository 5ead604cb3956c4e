"""`doctor` judges by what the compiler makes, and says what to do."""

import json
import shlex
import shutil
import sysconfig
from pathlib import Path

import flagtree
import pytest
import support
import triton_hcu_fix
from triton_hcu_fix._cases import doctor as engine
from triton_hcu_fix._cases import rules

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


HARMLESS_SETTINGS = {
    "TRITON_HCU_FIX_SKIP": "\x1b[2J",
    "TRITON_HCU_FIX_PROFILE": "adm=portable",
    "TRITON_HCU_FIX_WATCHDOG": "1",
}


def test_the_text_is_fit_for_a_bug_report(no_torch):
    variables = {"PYTHONPATH": flagtree.search_path(no_torch), "HOME": str(PACKAGE.parent)}
    done = support.cli("doctor", env=variables | HARMLESS_SETTINGS)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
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
        "1 a scalar has one value in all waves wrong holds",
        "2 a scalar write keeps its program order wrong holds",
        "3 an atomic runs once, and all get its result wrong holds",
        "4 no access passes an acquire (with tl.dot) wrong holds",
        "5 every wave drains before a release wrong holds",
        "6 a volatile load reads memory each time deadlock holds",
        "7 hints and vector widths survive holds holds",
        "The repair is active.",
        "names the backend 'adm'",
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
    if host == "hcu":
        assert verdicts(found, "fixed") == ["holds"] * 7
        return
    assert verdicts(found, "fixed") == ["not judged"] * 7
    assert not {"holds", "no fault"} & set(verdicts(found, "stock"))
    assert f"the executor cannot run code for {target}" in found["advice"][0]
    assert Path(shlex.split(found["advice"][1])[-1], "one_scalar.py").is_file()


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
    found = doctor(**host, TRITON_HCU_FIX_SKIP="acquire_poll,scalar_atomic_poll")  # It then stops early.
    assert (found["device"], found["target"]) == ("Pretend card (torch 2.4.1)", "hip gfx928")
    assert [report["changed"] for report in found["reports"]] == [False, True, False]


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


def verdicts(found, build):
    return [rule[build] for rule in found["rules"]]


def examine(monkeypatch, no_torch, compiler):
    """`compiler` is Python that damages the child's Triton."""
    monkeypatch.syspath_prepend(no_torch)
    monkeypatch.setattr(engine, "PRELUDE", f"{engine.PRELUDE}\n{PREAMBLE}\n{compiler}")
    return engine.examine()


PREAMBLE = "import os, subprocess, triton; from triton.backends.amd.compiler import HIPBackend"
NO_CLANG = "HIPBackend.hash = lambda self: subprocess.check_output(['/missing/clang', '--version'])"
FAILING_PASS = """
def make_llir(*_):
    os.write(2, b"kernel.py:1:0: error: failed to legalize\\n")
    raise RuntimeError("PassManager::run failed")

HIPBackend.make_llir = staticmethod(make_llir)
"""


@pytest.mark.parametrize(
    "compiler, cause",
    [(NO_CLANG, "/missing/clang"), (FAILING_PASS, "error: failed to legalize")],
    ids=["clang", "pass"],
)
def test_a_compiler_that_fails_is_blamed_and_not_the_missing_device(no_torch, monkeypatch, compiler, cause):
    found = examine(monkeypatch, no_torch, compiler)
    (advice,) = found.advice
    assert not found.active and found.host == "amd"
    assert cause in advice and "even with the plugin off" in advice and "device" not in advice


MISBEHAVING_COMPILER = """
lower = HIPBackend.make_llir

def make_llir(module, *rest):
    is_stock, name = os.environ.get("TRITON_HCU_FIX") == "0", module.get_entry_func_name()
    if name == "small_atomic":
        raise RuntimeError("no lowering")
    if not is_stock and name == "hinted_ticket":
        os.write(2, b"LLVM ERROR: cannot select\\n")
        os.abort()
    return lower(module, *rest)

HIPBackend.make_llir = staticmethod(make_llir)
"""


def test_a_compile_that_fails_or_aborts_costs_only_its_own_verdict(no_torch, monkeypatch):
    monkeypatch.setattr(rules, "RULES", [rules.RULES[number - 1] for number in (7, 3, 2)])
    found = examine(monkeypatch, no_torch, MISBEHAVING_COMPILER)
    assert [rule.fixed for rule in found.rules] == ["compile-error", "not tried", "holds"]
    assert not found.active
    assert "Rule 7 does not hold here (hinted_ticket: LLVM ERROR: cannot select" in found.advice[0]
    assert (
        "Rule 3 was not tried in full: small_atomic" in found.advice[1] and "no lowering" in found.advice[1]
    )

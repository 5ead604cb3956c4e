"""The driver on every supported Triton, without torch, and on FlagTree's hosts."""

import importlib
from pathlib import Path

import pytest
import support

SCRIPT = Path(__file__).parent / "scripts" / "without_torch.py"
FAULT = f"fault at line {SCRIPT.read_text().split('tl.atomic_add')[0].count(chr(10)) + 1}"


@pytest.fixture
def flagtree(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "hosts")
    return importlib.import_module("flagtree")


@pytest.mark.parametrize("version", ["3.5.1", "3.6.0", "3.9.0"])
def test_every_triton_runs_without_torch(version):
    # 3.5.1 has buffer ops off unless asked, and 3.9.0 warns unless told about fusion.
    knobs = {"AMDGCN_USE_BUFFER_OPS": "1", "TRITON_DEFAULT_FP_FUSION": "1"}
    done = support.python(SCRIPT, "gfx942", triton=version, env=knobs)
    assert (done.stderr, done.returncode) == ("", 0)
    assert done.stdout.splitlines() == [FAULT, f"{version} gfx942 65664.0 True"]


def test_an_hcu_host_runs_its_own_assembly(flagtree, tmp_path):
    case = support.CASES["poll_add_u32_late_arrival"]
    done = support.cli("repro", "--on", "sim", case, env=flagtree.install(tmp_path, "hcu"))
    assert done.returncode == 0, done.stdout + done.stderr
    assert "this HCU backend's own, for gfx936" in done.stdout
    assert done.stdout.endswith("Stock: 0 of 1 right. Repaired: 1 of 1 right.\n")


@pytest.mark.parametrize(("host", "command"), [("metax", ["repro", "--on", "sim"]), ("ppu", ["run", SCRIPT])])
def test_metax_and_ppu_are_sent_to_stock_triton(flagtree, tmp_path, host, command):
    done = support.cli(*command, env=flagtree.install(tmp_path, host))
    assert (done.returncode, done.stdout) == (2, "")
    (line,) = done.stderr.splitlines()
    assert host in line.lower() and "needs an environment with stock Triton" in line

"""Runs the repair's tests again on each other Triton: the cases, and with --full all of them."""

import json

import pytest
import support

REPAIR = support.ROOT / "test" / "python" / "repair"
#: Each has a spelling of its own. `.ci/other-tritons` runs two of the later ones.
VERSIONS = [
    pytest.param(version, marks=[pytest.mark.full] * (version not in ("3.1.0", "3.3.1")))
    for version in support.OTHER_TRITONS
]
NEVER_RESET = """\
import numpy as np, triton, triton.language as tl


@triton.jit
def step(arrived, n):
    tl.atomic_add(arrived, 1, sem="release")
    while tl.atomic_add(arrived, 0, sem="acquire") != n:
        pass


arrived = np.zeros(1, np.int32)
for _ in range(2):
    step[(4,)](arrived, 4)
    print(arrived)
"""
DESCRIBED_TILE = """\
import torch, triton, triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def add_up(descriptor, out):
    tl.store(out, tl.sum(descriptor.load([2, 0])))


out = torch.zeros(1, device="cuda")
add_up[(1,)](TensorDescriptor.from_tensor(torch.arange(40.0, device="cuda").reshape(5, 8), [4, 8]), out)
print(out.item())
"""
CALLED_TWICE = """\
import sys, numpy as np, support, triton, triton.language as tl
from triton_hcu_fix._repair import passes

count = support.load_file(sys.argv[1]).count


@triton.jit
def once_ready(cells):
    while tl.atomic_add(cells + 1, 0) == 0:
        pass
    count(cells, cells)


names_at = passes.names_at
passes.names_at = lambda *where: [name for name in names_at(*where) if name != "keep-calls-single"]
print(*support.compile_kernel(once_ready, {"cells": np.zeros(2, "i4")}).metadata.hcu_fix["warnings"])
"""


@pytest.mark.parametrize("version", VERSIONS)
def test_the_repair_holds_on(version):
    imported = support.python("-c", "import triton; print(triton.__version__)", triton=version)
    assert imported.stdout.strip() == version
    tests = REPAIR if support.full() else REPAIR / "test_repaired_cases.py"
    arguments = ["-m", "not one_triton", "-q", "--tb=short", "-p", "no:cacheprovider", tests]
    child = support.python("-m", "pytest", *arguments, triton=version, cwd=support.ROOT, timeout=3600)
    assert child.returncode == 0, child.stdout[-8000:] + child.stderr[-2000:]


@pytest.mark.parametrize(
    "version",
    [
        pytest.param(version, marks=[pytest.mark.full] * (version not in ("3.1.0", "3.9.0")))
        for version in support.OTHER_TRITONS
    ],
)
def test_the_commands_work_on(version, tmp_path):
    cache, script = tmp_path / "cache", tmp_path / "never_reset.py"
    script.write_text(NEVER_RESET)

    def cli(*arguments, **variables):
        variables["TRITON_CACHE_DIR"] = str(cache)
        return support.cli(*arguments, triton=version, env=variables, timeout=120)

    doctor = json.loads(cli("doctor", "--json").stdout)
    assert doctor["active"] and doctor["triton"] == version
    assert [rule["fixed"] for rule in doctor["rules"]] == ["holds"] * 7
    assert "compile-error" not in [rule["stock"] for rule in doctor["rules"]]

    run = cli("run", "--races", script)
    assert (run.returncode, run.stdout) == (1, "[4]\n")
    assert "a wait is on arrived[0], which holds 8" in run.stderr

    check = cli("check", "--explain", cache)
    assert check.returncode == 0 and "line 7: one thread now polls" in check.stdout
    [ttgir] = cache.glob("*/step.ttgir")
    assert "ballot" not in ttgir.read_text() and "ballot" in cli("opt", ttgir).stdout

    cli("run", script, TRITON_HCU_FIX_SKIP="step")
    records = [json.loads(path.read_text())["hcu_fix"] for path in cache.glob("*/step.json")]
    assert sorted(record["profile"] for record in records) == ["hcu", "off"]


def test_the_waits_that_triton_3_3_drops_on_gfx12():
    """Stock has the first, which it owes to the stores that the repair has already waited for."""
    code = "import test_emitted_sequences as tests; tests.with_and_without_text_repairs()"
    done = support.python("-c", code, triton="3.3.1", cwd=REPAIR)
    assert done.stdout.split("\n")[:2] == ["True True []", "False False ['unawaited-write-back']"], (
        done.stderr
    )


def test_a_call_that_the_host_would_make_twice(tmp_path):
    case, script = REPAIR / "corners" / "one_pointer_twice.py", tmp_path / "called_twice.py"
    variables = {"AMDGCN_USE_BUFFER_OPS": "1", "TRITON_CACHE_DIR": str(tmp_path / "cache")}
    done = support.cli("repro", "--json", case, triton="3.2.0", env=variables | {"TRITON_HCU_FIX": "strict"})
    [result] = json.loads(done.stdout)
    assert (result["stock"], result["fixed"]) == ("wrong", "ok")

    # Without the pass that prevents it, the check of the kernel's order finds it.
    script.write_text(CALLED_TWICE)
    done = support.python(script, case, triton="3.2.0", env=variables)
    assert "one_pointer_twice.py:10: the host's passes make this access twice" in done.stdout, done.stderr


@pytest.mark.full
@pytest.mark.parametrize("version", ["3.4.0", "3.5.1", "3.7.1", "3.8.0", "3.9.0"])
def test_a_descriptor_is_passed_in_the_parts_that_this_triton_takes(version, tmp_path):
    (tmp_path / "tile.py").write_text(DESCRIBED_TILE)
    done = support.cli("run", tmp_path / "tile.py", triton=version)
    assert (done.returncode, done.stdout) == (0, f"{sum(range(16, 40))}.0\n"), done.stderr

"""A quick seeded run of generated kernels, and the kernels that longer runs have caught out."""

import collections
import json
import shutil
import textwrap
from pathlib import Path

import pytest
import support

from .buffers import HOMES, OVERLAPPING
from .campaign import Campaign, explore
from .host import Host
from .judge import judge
from .lds import USERS
from .programs import ALONE, TOGETHER
from .worker import Worker

CAUGHT = sorted((Path(__file__).parent / "caught").glob("*.py"))
CASE = '''\
"""Written for gfx90a, the hcu profile and buffer ops on."""
import numpy as np
import triton
import triton.language as tl

@triton.jit
def kernel(x):
{body}

KERNEL, GRID, NUM_WARPS = kernel, (2,), 1

def args():
    return dict(x=np.zeros(8192, np.int32))

def check(a):
    assert a["x"].any()
'''


def test_generated_kernels_are_right_where_stock_often_fails(tmp_path):
    """Through the campaign's own command, in two steps, so that resuming is tested too."""
    for kernels in (5, 60):
        child = support.python("-m", "generated", tmp_path, "--kernels", kernels, "--stock")
        assert child.returncode == 0, child.stdout + child.stderr
    records = [json.loads(line) for line in (tmp_path / "journal.jsonl").read_text().split("\n")[1:]]
    assert len({record["name"] for record in records}) == len(records)
    assert sum(record["repaired"] == "ok" for record in records) == 60
    if support.on_reference_triton():
        stock = collections.Counter(record["stock"] for record in records)
        assert stock["deadlock"] >= 5 and stock["ok"] >= 5 and not stock["not run"]
        assert len(records) <= 62, "nearly every kernel must be judged"


def test_every_idiom_and_every_kind_of_memory_is_drawn():
    features = set()
    explore(0, 1000, lambda program: features.update(program.features), Host(lacks=frozenset()))
    assert {f"idiom: {idiom.__name__}" for idiom in (*ALONE, *TOGETHER)} <= features
    assert {f"memory: {home}" for home in (*HOMES, *OVERLAPPING)} <= features
    assert {f"user of LDS: {user.__name__}" for user in USERS} <= features
    assert {"acquired by: a volatile poll", "a stored flag publishes: True", "guarded: list"} <= features


def case(tmp_path, body):
    path = tmp_path / "generated_000000000000.py"
    path.write_text(CASE.format(body=textwrap.indent(textwrap.dedent(body), "    ")))
    return path


def compare(path, folders=()):
    worker = Worker(folders)
    try:
        return worker.compare(path)
    finally:
        worker.stop()


def test_a_wrong_value_is_noticed(tmp_path):
    sources = []
    explore(0, 1, lambda program: sources.append(program.source))
    path = tmp_path / "case.py"
    path.write_text(sources[0].replace("acc = pid", "acc = pid + (pid == 1)"))
    assert judge(path).outcome == "wrong"


@pytest.mark.one_triton
def test_a_kernel_that_outgrows_lds_does_not_load(tmp_path):
    body = (
        "tl.store(x + tl.arange(0, 64), tl.gather(tl.load(x + tl.arange(0, 32768)), tl.arange(0, 64) * 9, 0))"
    )
    path = case(tmp_path, body)
    path.write_text(path.read_text().replace("(2,), 1", "(2,), 16"))
    assert judge(path).outcome == "no-load"


def test_what_the_repair_made_worse_is_listed_apart(tmp_path):
    verdicts = {"a": ("wrong", "ok"), "b": ("no-load", "ok"), "c": ("wrong", "wrong"), "d": ("ok", "ok")}
    records = (
        {"name": name, "host": "H", "repaired": repaired, "stock": stock, "seconds": 1}
        for name, (repaired, stock) in verdicts.items()
    )
    (tmp_path / "journal.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert Campaign(tmp_path).summary().endswith("repaired: 2\n  a: wrong on H\n  b: no-load on H")


def test_a_race_is_noticed_though_the_values_pass(tmp_path):
    assert judge(case(tmp_path, "tl.store(x, tl.load(x) + 1)")).outcome == "race"


@pytest.mark.one_triton
def test_narrower_accesses_are_noticed(tmp_path):
    """The kernel itself drops its hint when the plugin is on."""
    body = """
        start = tl.load(x + 4096) + tl.program_id(0) * 1024
        if IS_STOCK:
            start = tl.multiple_of(start, 1024)
        tl.store(x + start + tl.arange(0, 1024), 1)
    """
    path = case(tmp_path, body)
    hint = 'IS_STOCK = tl.constexpr(os.environ["TRITON_HCU_FIX"] == "0")'
    source = path.read_text().replace("import numpy", "import os\nimport numpy")
    path.write_text(source.replace("def args():\n", f"def args():\n    global IS_STOCK\n    {hint}\n"))
    verdict = compare(path)
    assert (verdict["repaired"], verdict["stock"]) == ("narrower", "ok")
    assert verdict["detail"] == "line 13: 4 wide stores became 16 narrow ones"


@pytest.mark.one_triton
def test_what_the_host_cannot_compile_is_told_apart(tmp_path):
    assert compare(case(tmp_path, "tl.arange(0, 3)"))["repaired"] == "refused"
    body = """
        if tl.program_id(0) < 2:
            if tl.program_id(0) == 0:
                return
            row = x + tl.arange(0, 2)
        else:
            row = x + 2 + tl.arange(0, 2)
        tl.store(row, 7)
    """
    verdict = compare(case(tmp_path, body))
    assert verdict["repaired"] == verdict["stock"] == "host-crash"


@pytest.mark.parametrize("path", CAUGHT, ids=lambda path: path.stem)
def test_a_kernel_that_was_caught_out(path):
    verdict = judge(path, schedules=32)
    if verdict.outcome == "refused" and not support.on_reference_triton():
        pytest.skip("this Triton's frontend does not accept the kernel")
    assert verdict.outcome == "ok", verdict.detail


@pytest.mark.one_triton
@pytest.mark.parametrize(
    ("name", "version", "stock"),
    [
        ("buffer_atomic_max", "3.5.1", "compile-error"),
        ("tensor_assert", "3.9.0", "ok"),
        ("words_not_joined", "3.9.0", "ok"),
        ("volatile_load_after_a_call", "3.2.0", "timeout"),
        ("guard_hoisted_over_a_call", "3.2.0", "wrong"),
        ("two_masked_waits", "3.1.0", "deadlock"),
        ("wait_under_a_mask", "3.1.0", "compile-error"),
        ("scalar_cv_branch", "3.3.1", "wrong"),
        pytest.param("lock_by_float_maximum", "3.4.0", "wrong", marks=pytest.mark.full),
        pytest.param("hoisted_without_a_dot", "3.2.0", "wrong", marks=pytest.mark.full),
    ],
)
def test_a_kernel_that_was_caught_out_on_another_triton(name, version, stock, tmp_path):
    path = shutil.copy(CAUGHT[0].with_stem(name), tmp_path / "generated_000000000000.py")
    verdict = compare(path, [support.dependency(f"triton-{version}")])
    assert (verdict["repaired"], verdict["stock"]) == ("ok", stock), verdict["detail"]

"""Each stored format still opens: case files of version 1, and records of versions 1 and 2."""

import json
import shutil
from pathlib import Path

import pytest
import support
from triton_hcu_fix._cli import main
from triton_hcu_fix._support.record import Record

pytestmark = pytest.mark.one_triton

CASE = """\
import numpy as np
import triton
import triton.language as tl

@triton.jit
def kernel(count):
    tl.atomic_add(count, 1)

KERNEL, GRID, NUM_WARPS = kernel, (2,), 1

def args():
    return {"count": np.zeros(1, np.int32)}

def check(a):
    assert a["count"][0] == 2

def describe(a):
    return f"count is {a['count'][0]}"
"""
RECORD_1 = {
    "profile": "portable",
    "repairs": ["elect-leader", "order-atomics"],
    "audit": "passed",
    "warnings": ["kernel kernel is not fully repaired: no barrier was added"],
    "fallback": "the host refused",
    "version": "0.1.0",
}
CHANGE = {"pass": "elect-leader", "file": "/src/lock.py", "line": 14, "sentence": "one thread now polls"}
RECORD_2 = RECORD_1 | {"changes": [CHANGE], "version": "0.2.0"}


def test_a_case_file_of_version_1(tmp_path):
    (tmp_path / "count.py").write_text(CASE)
    done = support.cli("repro", "--on", "sim", "--schedules", "1", "--json", tmp_path / "count.py")
    [row] = json.loads(done.stdout)
    assert (done.returncode, row["name"], row["fixed"]) == (0, "count", "ok")


@pytest.mark.parametrize(
    ("record", "explained"), [(RECORD_1, "order-atomics: this pass"), (RECORD_2, "line 14: one thread now")]
)
def test_a_record(tmp_path, capsys, record, explained):
    assert record.items() <= Record.from_json(record).to_json().items()

    built = Path(support.compile_case("cas_mutex_tile_update").metadata_group["kernel.json"])
    stored = shutil.copytree(built.parent, tmp_path / "entry") / built.name
    stored.write_text(json.dumps(json.loads(stored.read_text()) | {"hcu_fix": record}))
    assert main(["check", "--explain", str(tmp_path)]) == 1
    out, err = capsys.readouterr()
    assert explained in out and "no barrier was added" in out and "the host refused" in out and not err

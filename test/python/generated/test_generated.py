"""A quick seeded run of generated kernels, and the kernels that longer runs have caught out."""

import collections
import json
from pathlib import Path

import pytest
import support

from .campaign import explore
from .judge import judge

CAUGHT = sorted((Path(__file__).parent / "caught").glob("*.py"))


def test_generated_kernels_are_right_where_stock_often_fails(tmp_path):
    """Through the campaign's own command, in two steps, so that resuming is tested too."""
    for kernels in (5, 120):
        child = support.python("-m", "generated", tmp_path, "--kernels", kernels)
        assert child.returncode == 0, child.stdout + child.stderr
    records = [json.loads(line) for line in (tmp_path / "journal.jsonl").read_text().split("\n")[1:]]
    assert len({record["name"] for record in records}) == len(records) == 120
    stock = collections.Counter(record["stock"] for record in records)
    assert stock["deadlock"] >= 10 and stock["ok"] >= 10


def test_a_wrong_value_is_noticed(tmp_path):
    sources = []
    explore(0, 1, lambda program: sources.append(program.source))
    path = tmp_path / "case.py"
    path.write_text(sources[0].replace("acc = pid", "acc = pid + (pid == 1)"))
    assert judge(path).outcome == "wrong"


@pytest.mark.parametrize("path", CAUGHT, ids=lambda path: path.stem)
def test_a_kernel_that_was_caught_out(path):
    verdict = judge(path, schedules=32)
    assert verdict.outcome == "ok", verdict.detail

"""The cost of a loop's trip is a count, so its targets hold exactly. `python -m bench trips` prints them."""

import json

import pytest
import support

POLLS = [
    "read, then loop on atomic_add(p, 0)",
    'while atomic_add(p, 0, sem="acquire") < n',
    "while atomic_cas(p, 0, 1) == 1",
    "while load(p, volatile=True) < n",
]


@pytest.fixture(scope="module")
def counts():
    """Stock 3.6.0's, 3.9.0's and ours, then the rows that do real work."""
    support.dependency("triton-3.9.0")
    code = "import json, bench.trips as t; print(json.dumps([*t.measure().values(), list(t.WORK)]))"
    child = support.python("-c", code, cwd=support.ROOT)
    assert child.returncode == 0, child.stderr
    return json.loads(child.stdout)


@pytest.mark.parametrize("row", POLLS)
def test_a_pure_wait_takes_at_most_eight_instructions_and_no_barrier(counts, row):
    stock, _, ours, _ = counts
    assert 0 < ours[row]["instructions"] <= 8 and ours[row]["barriers"] == 0 and not ours[row]["hangs"]
    assert stock[row]["instructions"] > 8 or stock[row]["hangs"]


def test_the_workaround_is_no_worse_than_on_stock(counts):
    stock, _, ours = (each["the vector workaround"] for each in counts[:3])
    assert ours["instructions"] <= stock["instructions"] and ours["barriers"] <= stock["barriers"]


def test_real_work_costs_no_more_than_on_triton_3_9(counts):
    _, newest, ours, rows = counts
    dearer = {
        row: (ours[row], newest[row])
        for row in rows
        if any(ours[row][count] > newest[row][count] for count in ("instructions", "barriers"))
    }
    assert rows and not dearer


def test_a_queue_adds_no_more_to_a_reduction_than_on_triton_3_9(counts):
    def added(build, count):
        return (
            build["work queue, a reduction an item"][count] - build["the same reduction with no queue"][count]
        )

    _, newest, ours, _ = counts
    assert added(ours, "instructions") <= added(newest, "instructions")
    assert added(ours, "barriers") <= added(newest, "barriers")

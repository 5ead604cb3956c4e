"""A workload's counts are exact, so its goals hold as tests. `python -m bench workloads` prints them."""

import dataclasses

import pytest
import support
import workloads

pytestmark = pytest.mark.filterwarnings("ignore:.* deprecated:UserWarning")

#: Each has shown a cost of its own. The rest take --full.
QUICK = [
    "slow_table_scalar_loads",
    "slow_default_order_atomics",
    "slow_masked_f16_add",
    "false_warning_lds_full",
    "attention_backward_atomics",
    "block_scaled_gemm_to_peer",
    "all_reduce_one_shot",
]


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[] if name in QUICK else pytest.mark.full) for name in workloads.WORKLOADS],
)
def test_the_repair_is_free_where_stock_is_right(name):
    stock, repaired = workloads.compare(name, schedules=1 if name in QUICK else 8)
    assert stock.outcome == "ok" or name not in QUICK
    assert workloads.misses(name, stock, repaired) == [], (stock, repaired)


@pytest.mark.parametrize(
    ("goal", "worse"),
    [
        ("instructions", {"instructions": 111}),
        ("barriers", {"loop_barriers": 3}),
        ("pipelining", {"early_loads": 0}),
        ("vector widths", {"widths": {("a.py:1", "load"): 2}}),
        ("occupancy", {"occupancy": 1}),
        ("fully repaired", {"complaints": ("a warning",)}),
        ("deadlock", {"outcome": "deadlock"}),
    ],
)
def test_each_goal_can_be_missed(goal, worse):
    stock = workloads.Cost("ok", 100, 2, 2, 2, {("a.py:1", "load"): 4}, 2)
    assert workloads.misses("split_k_lock", stock, dataclasses.replace(stock, **worse)) == [goal]


def test_the_command_measures_one_kernel_and_leaves_out_its_waiting():
    done = support.python("-m", "bench", "workloads", "--kernel", "split_k_lock", cwd=support.ROOT)
    assert done.returncode == 0 and "right on 1 of 1 kernels" in done.stdout, done.stderr
    stock, _ = workloads.compare("split_k_lock", schedules=1)
    # Two programs of four waves have 32 steps each, of which the pipeliner peels one.
    assert 0 < stock.loop_barriers <= 2 * 4 * 31 * 2 and stock.early_loads == 2
    assert f"| {stock.instructions:,}" in done.stdout

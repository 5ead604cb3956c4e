"""Kernels at the edges of what the passes assume. Each is a case file in corners/."""

from pathlib import Path

import pytest
import triton.language as tl
from repair_support import outcomes, repairs
from support import compile_kernel, environment, load_file, on_reference_triton, stock

CORNERS = {path.stem: path for path in sorted((Path(__file__).parent / "corners").glob("*.py"))}
WRONG_ON_STOCK = ("copy_in_mma_layout", "copy_then_xchg", "desc_half_add", "plain_wait_same_buffer")
NO_WAITS = ("bisect_helper", "search_helper", "step_by_mode")
KEEP_THEIR_PIPELINE = ("gemm_desc_tally", "gemm_dup_load")


@pytest.mark.filterwarnings("ignore:.*waits on a plain load")
@pytest.mark.parametrize("name", CORNERS)
def test_a_corner_is_right_and_draws_no_false_warning(name):
    if "desc" in name and not hasattr(tl, "make_tensor_descriptor"):
        pytest.skip("this Triton has no tensor descriptors")
    case = load_file(CORNERS[name])
    is_plain_wait = name.startswith("plain_wait")

    def run(**options):
        return outcomes(case.KERNEL, case.args, case.check, case.GRID, num_warps=case.NUM_WARPS, **options)

    with environment(TRITON_HCU_FIX="1" if is_plain_wait else "strict"):
        applied = repairs(compile_kernel(case.KERNEL, case.args(), num_warps=case.NUM_WARPS))
        assert run(schedules=16) == {"ok"}
    assert ("pin-plain-waits" in applied) == is_plain_wait
    assert name not in NO_WAITS or set(applied) <= {"separate-loop-blocks"}
    assert name not in KEEP_THEIR_PIPELINE or "forbid-pipelining" not in applied
    if name in WRONG_ON_STOCK and on_reference_triton():
        with stock():
            assert run(schedules=32, until={"wrong", "deadlock", "timeout"}) != {"ok"}

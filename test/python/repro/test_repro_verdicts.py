"""What the executor says of every case, stock and repaired.

Stock's failures were first seen on an unrelated gfx9 emulator, so they check the executor too.
"""

import pytest
import support
from repro_cases import write
from triton_hcu_fix._cases import on_sim

DEADLOCKS = {
    "cv_volatile_vector_flags",
    "masked_scalar_poll_odd_waiters",
    "poll_add_f16_total",
    "poll_add_f32_total",
    "poll_add_u32_late_arrival",
    "poll_cas_baton_sys_scope",
    "poll_in_called_function",
    "poll_max_f32_high_water",
    "poll_vector_masked_sum",
    "producer_consumer_payload",
    "userbug_barrier_too_many_arrivals",
    "userbug_lock_never_released",
    "userbug_plain_load_spin",
    "volatile_i64_relay",
    "volatile_scalar_barrier_rounds",
    "volatile_vector_all_gather",
    "work_queue_scalar_items",
}
STOCK = {
    **dict.fromkeys(DEADLOCKS, "deadlock"),
    "cas_mutex_tile_update": "wrong",
    "cas_retry_f32_multiply": "compile-error",
    "reduction_loop_no_atomics": "timeout",
    # The other emulator could not judge these, or had no writes in flight.
    "ordered_release_covers_all_warps": "wrong",
    "poll_in_noinline_function": "deadlock",
    "uniform_volatile_scalar": "deadlock",
    # Only the executor has judged these.
    **dict.fromkeys(("flatten_chain", "radix_select_rounds", "small_tensor_result"), "deadlock"),
    **dict.fromkeys(("assert_barrier_explicit", "call_hoist_gemm", "cv_seqlock_once"), "wrong"),
    **dict.fromkeys(("dot_loop_after_called_wait", "gluon_cv_wait", "gluon_slice_cas"), "wrong"),
    **dict.fromkeys(("lock_first_writer_plain_row", "masked_f16_add_odd_tail"), "wrong"),
    **dict.fromkeys(("gluon_masked_f16_column", "gluon_masked_f16_repeats"), "wrong"),
    **dict.fromkeys(("load_after_own_scalar_store", "pipelined_sum_after_called_wait"), "wrong"),
    **dict.fromkeys(("alias_append_under_lock", "claim_by_loose_argmax", "division_steers_poll"), "wrong"),
    **dict.fromkeys(("default_after_unlock", "default_of_volatile_snapshot"), "wrong"),
    **dict.fromkeys(("merge_row_maxima_under_lock", "pipelined_store_then_load"), "wrong"),
    "volatile_poll_cg_payload": "deadlock",
    "call_between_scalar_atomics": "deadlock",
    "userbug_barrier_reset_by_leader": "deadlock",
    "userbug_cas_product_nan": "compile-error",
    "userbug_index_add_plain": "wrong",
    "userbug_radix_relaxed_arrival": "wrong",
    "wait_with_clock_deadline": "fault",
    "wait_with_own_clock_deadline": "wrong",
    "wide_cas_claim_sys": "compile-error",
}

#: A wait on a plain load is a bug too, but one that the repair mends.
WRONG_PROGRAMS = [name for name in support.CASES if name.startswith("userbug_") and "plain_load" not in name]


def run(path, stock, arch="gfx90a", schedules=8, noise=False):
    return on_sim.run(
        str(path),
        stock,
        on_sim.Simulation(arch, schedules, noise),
        step_limit=2_000_000 if stock else 100_000_000,
    )


@pytest.mark.parametrize("name", [name for name in support.CASES if not name.startswith("hostcrash_")])
def test_stock_fails_exactly_the_cases_that_it_is_known_to(name):
    assert run(support.CASES[name], stock=True).outcome == STOCK.get(name, "ok")


def test_a_release_that_orders_one_wave_is_caught_within_200_schedules():
    path = support.CASES["ordered_release_covers_all_warps"]
    assert run(path, stock=True, schedules=200).outcome == "wrong"
    assert run(path, stock=False, schedules=200).outcome == "ok"


@pytest.mark.parametrize("name", support.CORRECT_CASES)
def test_a_correct_case_is_right_once_repaired(name):
    for noise in (False, True):
        result = run(support.CASES[name], stock=False, noise=noise)
        assert result.outcome == "ok", "\n".join(result.worst.explanation)


@pytest.mark.parametrize("name", WRONG_PROGRAMS)
def test_a_wrong_program_fails_as_it_says(name):
    expected = on_sim.validate(str(support.CASES[name]))
    assert "ok" not in expected.outcomes
    how = on_sim.Simulation(schedules=8, races="race" in expected.outcomes)
    assert on_sim.run(str(support.CASES[name]), False, how, 100_000_000).outcome in expected.outcomes


def test_a_large_grid_gets_the_steps_that_its_deadlock_takes_to_prove(tmp_path):
    change = """
        @triton.jit
        def KERNEL(out, offset):
            while tl.load(out, volatile=True) < offset:
                pass
            tl.store(out + 1, 7)
        GRID, NUM_WARPS = (640,), 4
    """
    assert run(write(tmp_path, "large", change), stock=True, schedules=1).outcome == "deadlock"

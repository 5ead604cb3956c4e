"""A launch that fails says how, and where each wave stands in the user's source."""

import io
import os
import pickle
import re
import signal
import threading

import numpy as np
import pytest
import support
import triton
import triton.language as tl
from sim_kernels import count_for_ever, launch_case, line_of, poke, scale
from triton_hcu_fix import sim
from triton_hcu_fix._cases.reports import acquire_poll, scalar_atomic_poll, volatile_spin
from triton_hcu_fix._support import progress as _progress


def failure(kind, launch, **options):
    with pytest.raises(kind) as caught, sim.device(**options):
        launch()
    return caught.value


def test_the_first_report_leaves_lane_0_masked_off_while_the_rest_spin_on_lds():
    with support.stock():
        error = failure(sim.DeadlockError, lambda: launch_case(scalar_atomic_poll))
    (wave, *_) = error.launch.waves
    assert wave.state == "spinning"
    assert (wave.active, wave.masked) == (2**64 - 2, 1)
    assert wave.source == (
        sim.Place(scalar_atomic_poll.__file__, line_of(scalar_atomic_poll.KERNEL, "while")),
    )
    assert re.search(
        r"lanes 1-63 spin at scalar_atomic_poll.py:\d+, reading a value in LDS\n.*while arrived", str(error)
    )
    assert "lane 0, which would update that value, is masked off" in str(error)
    assert "scratch" not in error.launch.cause, "the wait has nothing to do with what was read before it"


@pytest.mark.parametrize("name", ["volatile_i64_relay", "volatile_scalar_barrier_rounds"])
def test_a_loop_that_the_compiler_emptied_is_traced_to_its_while(name):
    with support.stock():
        error = failure(sim.DeadlockError, lambda: launch_case(name))
    lines = {wave.source[0].line for wave in error.launch.waves}
    assert lines == {line_of(support.load_case(name).KERNEL, "while")}
    assert "a loop that was compiled with no load in it" in str(error)


def test_a_wait_in_a_called_function_names_both_lines():
    error = failure(sim.DeadlockError, lambda: launch_case(acquire_poll), resident=8)
    spinning = next(wave for wave in error.launch.waves if wave.state == "spinning")
    lines = [line_of(acquire_poll.meet, "while"), line_of(acquire_poll.KERNEL, "meet(")]
    assert [place.line for place in spinning.source] == lines
    assert f"called from acquire_poll.py:{lines[1]}" in str(error)


def test_a_grid_barrier_that_does_not_fit_names_that_as_the_cause():
    error = failure(sim.DeadlockError, lambda: launch_case(volatile_spin), resident=63)
    assert error.launch.unstarted == 1
    assert "resident" in error.launch.cause


def test_an_endless_launch_that_never_repeats_reaches_the_step_limit():
    error = failure(
        sim.StepLimitError, lambda: count_for_ever[(2,)](np.zeros(1, np.int32)), step_limit=50_000
    )
    assert "while tl.atomic_add(cell, 2) != 1:" in str(error)
    assert 50_000 <= error.launch.counters.instructions < 100_000


@triton.jit
def count_trips(work, trips):
    count = 0
    while tl.atomic_add(work + 5, 0, sem="acquire") != 1:
        count += 1
    tl.store(trips, count)


def test_a_wait_that_only_counts_its_trips_is_stuck_on_a_named_cell():
    work = np.arange(8, dtype=np.int32) * -3
    error = failure(sim.DeadlockError, lambda: count_trips[(4,)](work, work[2:]), step_limit=1_000_000)
    assert error.launch.cause.startswith("a stuck wait")
    assert not isinstance(error, sim.StepLimitError)
    error = failure(sim.DeadlockError, lambda: count_trips[(4,)](work, np.zeros(1, np.int32)))
    assert error.launch.cause.endswith("a wait is on work[5], which holds -15")


def test_a_deadlock_names_the_cell_that_is_polled():
    error = failure(sim.DeadlockError, lambda: launch_case("userbug_lock_never_released"))
    assert "a wait is on lock[0], which holds 1" in error.launch.cause


def test_a_deadlock_on_a_tensor_names_the_cell_that_holds_nan():
    error = failure(sim.DeadlockError, lambda: launch_case("userbug_cas_product_nan"))
    assert "; a wait is on out[3], which holds nan (1 when the launch began), and on " in error.launch.cause


@triton.jit
def wait_for_all(flags, goal):
    while tl.sum((tl.load(flags + tl.arange(0, 256) * 2, volatile=True) != goal).to(tl.int32)) != 0:
        pass
    tl.store(flags + goal * goal * 16, 0)


@pytest.mark.parametrize("odd", [0, 9], ids=["least", "greatest"])
def test_a_deadlock_on_a_tensor_names_the_odd_cell(odd):
    flags = np.full(512, 2, np.int32)
    flags[402] = odd
    cause = failure(sim.DeadlockError, lambda: wait_for_all[(1,)](flags, 2, num_warps=1)).launch.cause
    assert f"on flags[402], which holds {odd}" in cause
    assert "on flags[0], flags[2], flags[4] and 252 more, which hold 2" in cause
    assert "satisfied" not in cause


def test_a_fault_after_a_wait_that_never_waited_says_so():
    flags = np.full(512, 7, np.int32)
    cause = failure(sim.FaultError, lambda: wait_for_all[(1,)](flags, 7, num_warps=1)).launch.cause
    assert f":{line_of(wait_for_all, 'while')} was already satisfied when the launch began" in cause


def test_an_access_outside_the_buffers_is_a_fault_at_its_line():
    error = failure(sim.FaultError, lambda: poke[(1,)](np.zeros(3, np.int32), 3))
    assert f"sim_kernels.py:{line_of(poke, 'tl.store')}" in str(error)
    assert "tl.store(out + offset, 7)" in str(error)
    assert "by the nearest argument that is out[3], and its buffer holds out[0] to out[2]" in str(error)


def test_a_negative_index_is_a_fault_although_the_range_check_would_drop_it():
    x, out = np.zeros(4, np.float32), np.zeros(4, np.float32)
    error = failure(sim.FaultError, lambda: scale[(1,)](x, out, 2, -1, 2.0, BLOCK=64))
    assert "read of 4 bytes outside the launch's buffers, at offset -4" in str(error)
    assert "buffer_load" in str(error) and "index * stride" in str(error)


def test_a_read_only_array_is_not_written():
    frozen = np.frombuffer(bytes(16), np.int32)
    failure(sim.FaultError, lambda: poke[(1,)](frozen, 3))
    assert not frozen.any()


@triton.jit
def exotic(out):
    tl.store(
        out,
        tl.inline_asm_elementwise(
            "v_qsad_pk_u16_u8 v[2:3], v[4:5], v6, v[8:9]", "=v", [], tl.int32, False, 1
        ),
    )


def test_an_unknown_instruction_is_never_skipped():
    error = failure(sim.UnsupportedError, lambda: exotic[(1,)](np.zeros(1, np.int32)))
    assert "v_qsad_pk_u16_u8" in str(error)
    assert f"test_sim_failures.py:{line_of(exotic, 'v_qsad')}" in str(error)


def test_an_error_survives_pickling():
    error = failure(sim.DeadlockError, lambda: launch_case("userbug_lock_never_released"))
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), copy.launch) == (type(error), str(error), error.launch)


def test_a_kernel_found_in_the_cache_is_reported_in_its_own_file(tmp_path):
    """Triton's cache key ignores the path, so the copy gets the assembly that names the original."""
    name = "userbug_lock_never_released"
    failure(sim.DeadlockError, lambda: launch_case(name))
    copy = tmp_path / "copied_lock.py"
    copy.write_text(support.CASES[name].read_text())
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(support.CASES, "copied_lock", copy)
        error = failure(sim.DeadlockError, lambda: launch_case("copied_lock"))
    assert str(copy) in str(error) and name not in str(error)


def test_a_seed_replays_its_schedule_and_others_differ():
    def run(seed):
        with sim.device(seed=seed) as device:
            arguments = launch_case("work_queue_scalar_items")
        return device.last, {name: np.asarray(value).tolist() for name, value in arguments.items()}

    first = [run(seed) for seed in range(8)]
    assert [run(seed) for seed in range(8)] == first
    assert len({launch.schedule for launch, _ in first}) >= 4


def test_noise_lets_the_first_report_finish_on_stock_by_luck():
    with support.stock(), sim.device(noise=True) as device:
        launch_case(scalar_atomic_poll)
    assert device.last.outcome == "ok"


def test_progress_goes_to_a_function_that_can_stop_the_launch():
    def stop(instructions, finished):
        raise ValueError(instructions > 0, finished)

    error = failure(ValueError, lambda: count_for_ever[(2,)](np.zeros(1, np.int32)), progress=stop)
    assert error.args == (True, 0)


@pytest.mark.parametrize("terminal", [True, False])
def test_a_long_launch_shows_progress_and_ctrl_c_stops_it(terminal, monkeypatch):
    class Stderr(io.StringIO):
        def isatty(self):
            return terminal

        def flush(self):
            if not interrupt.ident:
                interrupt.start()

    interrupt = threading.Thread(target=os.kill, args=(os.getpid(), signal.SIGINT))
    stderr = Stderr()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", stderr)
    monkeypatch.setattr(_progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(_progress, "_LOG_SECONDS", 0)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        failure(KeyboardInterrupt, lambda: count_for_ever[(2,)](np.zeros(1, np.int32)))
    finally:
        signal.signal(signal.SIGINT, handler)
    assert "count_for_ever: 0 of 2 workgroups finished" in stderr.getvalue()
    assert stderr.getvalue().endswith("\r\x1b[K" if terminal else "\n")

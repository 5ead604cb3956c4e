"""How a launch ends: deadlock proofs, limits, faults, and the schedules' replay."""

import _thread
import re
import threading

import numpy as np
import pytest
from executor_support import launch, run, words, wrap
from triton_hcu_fix import _executor

SEEDS = range(16)
WAIT = "s_waitcnt vmcnt(0)"
ONE_LANE = "s_mov_b64 exec, 1 | v_mov_b32 v3, 1"
COUNT_FOR_EVER = "1: s_add_u32 s10, s10, 1 | s_branch 1b"


def wait_for(count, also=""):
    load = f"global_load_dword v4, v2, s[4:5] glc | {WAIT}"
    return f"1: {also} | {load} | v_cmp_gt_u32 vcc, {count}, v4 | s_cbranch_vccnz 1b"


def grid_barrier(count, also=""):
    return f"{ONE_LANE} | global_atomic_add v2, v3, s[4:5] | {wait_for(count, also)}"


@pytest.mark.parametrize("seed", SEEDS)
class TestUnderEverySchedule:
    def test_a_barrier_that_waits_for_one_too_many_is_a_deadlock(self, seed):
        program = _executor.Program(wrap(grid_barrier(101)))
        counter = words(1)
        result = launch(program, (counter,), 100, seed=seed)
        assert (result.outcome, result.unstarted, counter[0]) == ("deadlock", 0, 100)
        assert {(w.state, program.instructions[w.pc].opcode, w.active) for w in result.waves} == {
            ("spinning", "global_load_dword", 1)
        }
        assert [wave.workgroup for wave in result.waves] == [(x, 0, 0) for x in range(100)]

    def test_a_grid_that_does_not_fit_is_named_as_the_cause(self, seed):
        assert run(grid_barrier(300), words(1), grid=300, seed=seed).outcome == "ok"
        result = run(grid_barrier(300), words(1), grid=300, resident=299, seed=seed)
        assert (result.outcome, result.unstarted) == ("deadlock", 1)
        assert "does not fit" in result.message

    @pytest.mark.parametrize(
        "also",
        [
            "s_add_u32 s10, s10, 1",
            "global_atomic_add v2, v3, s[4:5] offset:4",
            "s_memtime s[10:11] | s_waitcnt 0",
        ],
    )
    def test_a_wait_that_never_repeats_a_state_still_ends(self, seed, also):
        result = run(grid_barrier(70, also), words(2), grid=70, seed=seed, step_limit=5_000_000)
        assert result.outcome == "ok"

    @pytest.mark.parametrize(
        "also",
        [
            "s_add_u32 s10, s10, 1 | s_addc_u32 s11, s11, 0",
            "v_add_u32 v9, 1, v9 | global_store_dword v2, v9, s[4:5] offset:4",
            "global_atomic_add v2, v3, s[4:5] offset:4",
            "s_memtime s[10:11] | s_waitcnt 0",
        ],
    )
    def test_a_wait_that_only_counts_its_trips_is_stuck(self, seed, also):
        counter = words(2)
        result = run(grid_barrier(9, also), counter, grid=8, seed=seed, step_limit=1_000_000)
        assert result.outcome == "deadlock" and result.message.startswith("a stuck wait")
        assert all(wave.reads == {counter.ctypes.data: bytes([8, 0, 0, 0])} for wave in result.waves)

    @pytest.mark.parametrize(
        "also",
        [
            "s_add_u32 s10, s10, 1 | s_lshr_b32 s11, s10, 14 | v_mov_b32 v9, s11"
            " | global_store_dword v2, v9, s[4:5]",
            "v_add_u32 v9, 1, v9 | v_lshrrev_b32 v2, 14, v9 | v_lshlrev_b32 v2, 2, v2",
            "s_memtime s[10:11] | s_waitcnt 0 | s_cmp_gt_u32 s10, 200000 | s_cbranch_scc1 2f",
            "v_add_u32 v9, 1, v9 | v_lshrrev_b32 v8, 14, v9 | ds_write_b32 v2, v8 | ds_read_b32 v7, v2"
            " | s_waitcnt 0 | v_cmp_eq_u32 vcc, 1, v7 | s_cbranch_vccnz 2f",
        ],
        ids=["memory", "address", "clock", "LDS"],
    )
    def test_a_count_that_ends_the_wait_by_any_route_is_heeded(self, seed, also):
        flags = np.array([0, 1], np.uint32)
        assert run(f"{wait_for(1, also)} | 2:", flags, lds=4, seed=seed).outcome == "ok"

    def test_a_long_bounded_wait_is_no_deadlock(self, seed):
        body = wait_for(1, "s_add_u32 s10, s10, 1 | s_cmp_eq_u32 s10, 20000 | s_cbranch_scc1 2f") + " | 2:"
        assert run(body, words(1), grid=2, seed=seed).outcome == "ok"

    def test_waiting_for_a_slow_workgroup_is_no_deadlock(self, seed):
        work = "s_mul_i32 s10, s2, 50000 | 2: s_sub_u32 s10, s10, 1 | s_cbranch_scc0 2b"
        assert run(f"{work} | {grid_barrier(2)}", words(1), grid=2, seed=seed).outcome == "ok"

    def test_a_wait_that_takes_and_returns_a_lock_is_a_deadlock_too(self, seed):
        lock = f"2: global_atomic_swap v5, v2, v3, s[4:5] offset:4 glc | {WAIT} | v_cmp_eq_u32 vcc, 1, v5"
        lock += " | s_cbranch_vccnz 2b | global_atomic_swap v2, v2, s[4:5] offset:4"
        assert run(f"{ONE_LANE} | {wait_for(1, lock)}", words(2), grid=3, seed=seed).outcome == "deadlock"

    def test_a_livelock_that_needs_lock_step_is_no_deadlock(self, seed):
        """Each adds 1, and backs off unless it then finds itself alone."""
        body = f"{ONE_LANE} | 1: global_atomic_add v2, v3, s[4:5] | global_load_dword v4, v2, s[4:5] glc"
        body += f" | {WAIT} | global_atomic_sub v2, v3, s[4:5] | v_cmp_ne_u32 vcc, 1, v4 | s_cbranch_vccnz 1b"
        assert run(body, words(1), grid=3, seed=seed).outcome == "ok"


@pytest.mark.parametrize(
    ("arch", "waves", "vgprs", "lds", "fit"),
    [
        ("gfx90a", 16, 8, 0, 208),
        ("gfx942", 16, 8, 0, 608),
        ("gfx90a", 1, 8, 0, 104 * 32),
        ("gfx90a", 4, 129, 0, 104 * 3),
        ("gfx90a", 4, 8, 32769, 104),
    ],
)
def test_the_chip_holds_what_its_waves_registers_and_lds_allow(arch, waves, vgprs, lds, fit):
    leader = "v_readfirstlane_b32 s10, v0 | s_cmp_eq_u32 s10, 0 | s_cbranch_scc0 2f | s_mov_b32 s11, {}"
    barrier = grid_barrier("s11").replace("glc", "glc sc1")
    for grid, outcome in ((fit, "ok"), (fit + 1, "deadlock")):
        text = wrap(f"{leader.format(grid)} | {barrier} | 2:", arch=arch, waves=waves)
        program = _executor.Program(text.replace("    .kernarg", f"    .vgpr_count: {vgprs}\n    .kernarg"))
        result = launch(program, (words(1),), grid, lds)
        assert (result.outcome, result.unstarted, program.workgroups_that_fit(lds)) == (
            outcome,
            grid - fit,
            fit,
        )


@pytest.mark.parametrize("resetter", [0, 3])
def test_eight_schedules_catch_a_barrier_that_one_workgroup_resets_too_early(resetter):
    body = f"{grid_barrier(4)} | s_cmp_eq_u32 s2, {resetter} | s_cbranch_scc0 2f"
    body += " | global_atomic_swap v2, v2, s[4:5] | 2:"
    assert "deadlock" in {run(body, words(1), grid=4, seed=seed).outcome for seed in range(8)}


def test_masked_lanes_and_inlined_lines_are_reported():
    body = "v_cmp_ne_u32 vcc, 0, v0 | s_and_saveexec_b64 s[10:11], vcc | 1: s_branch 1b | s_branch 1b"
    body = body.replace("s_branch 1b |", "s_cbranch_execz 2f |") + " | 2: s_or_b64 exec, exec, s[10:11]"
    source = '.file 1 "/src" "k.py" | .file 2 "/lib" "l.py" | .loc 2 7 3 ; l.py:7:3 @[ k.py:20:5 ]'
    program = _executor.Program(wrap(f"{body} | {source} | v_mov_b32 v3, 1 | s_barrier"))
    (wave,) = launch(program, (words(),)).waves
    assert (wave.state, wave.active, wave.masked) == ("spinning", 2**64 - 2, 1)
    places = [(at.file, at.line) for at in program.instructions[-2].source]
    assert places == [("/lib/l.py", 7), ("/src/k.py", 20)]


def test_a_barrier_waits_for_spinning_waves_but_not_for_finished_ones():
    choose = "v_readfirstlane_b32 s10, v0 | s_cmp_eq_u32 s10, 0 | s_cbranch_scc1 2f | s_cmp_eq_u32 s10, 64"
    body = f"{choose} | 1: s_cbranch_scc1 1b | s_barrier | 2:"
    assert [wave.state for wave in run(body, words(), waves=3).waves] == ["finished", "spinning", "barrier"]
    assert run(body.replace("s10, 64", "s10, 1"), words(), waves=3).outcome == "ok"


def test_counting_for_ever_reaches_the_step_limit():
    result = run(COUNT_FOR_EVER, words(), step_limit=100_000)
    assert result.outcome == "timeout"
    assert 100_000 <= result.counters.instructions < 120_000


def order_of_arrival(seed):
    body = f"{ONE_LANE} | global_atomic_add v4, v2, v3, s[4:5] glc | {WAIT} | v_lshlrev_b32 v4, 2, v4"
    order = words(40)
    result = run(
        f"{body} | v_mov_b32 v3, s2 | global_store_dword v4, v3, s[6:7]", words(1), order, grid=40, seed=seed
    )
    return result.schedule, tuple(order)


def test_a_seed_replays_and_eight_in_a_row_cover_every_kind():
    runs = [order_of_arrival(seed) for seed in range(1003, 1011)]
    assert runs == [order_of_arrival(seed) for seed in range(1003, 1011)]
    assert len({order for _, order in runs}) == 8
    assert len({"".join(c for c in name if not c.isdigit()) for name, _ in runs}) == 8


def test_a_late_workgroup_comes_last():
    schedule, order = order_of_arrival(3)
    assert schedule == f"workgroup {order[-1]} late"


@pytest.mark.parametrize(
    "read", ["ds_read_b32 v4, v1", "v_mov_b32 v4, v9", "scratch_load_dword v4, off, off"]
)
def test_noise_fills_lds_registers_and_scratch(read):
    body = f"{read} | s_waitcnt 0 | global_store_dword v1, v4, s[4:5]"
    for noise, distinct in ((False, 1), (True, 64)):
        out = words()
        run(body, out, lds=256, scratch=4, noise=noise)
        assert len(set(out)) == distinct
        assert out.any() == noise


def test_counters():
    body = f"global_load_dword v4, v1, s[4:5] | {WAIT} | ds_write_b32 v1, v4 | s_barrier | s_mov_b64 exec, 7"
    body += " | s_barrier | global_atomic_add v1, v0, s[4:5] | buffer_wbinvl1_vol"
    body += " | global_store_dword v1, v0, s[4:5]"
    result = run(body, words(128), waves=2, lds=512)
    counts = {name: getattr(result.counters, name) for name in dir(result.counters) if name[0] != "_"}
    assert counts == {
        **{"instructions": 28, "barriers": 4, "divergent_barriers": 2, "loads": 4, "stores": 2},
        **{"atomics": 2, "atomic_lanes": 6, "lds": 2, "cache_controls": 2},
    }
    assert result.executions == [2] * 14


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (
            "global_load_dword v4, v1, s[4:5] offset:1",
            "read of 4 bytes outside .* offset 253 of a buffer of 256",
        ),
        ("global_store_short v1, v0, s[4:5] offset:-2", "write of 2 bytes outside .* offset -2 of"),
        ("v_mov_b32 v3, 0 | global_atomic_add v[2:3], v0, off", "write of 4 bytes outside .* address 0x0"),
        ("global_atomic_add v2, v0, s[4:5] offset:2", "misaligned"),
        ("s_load_dwordx4 s[12:15], s[4:5], 252", "read of 16 bytes outside"),
        ("global_store_dword v2, v0, s[0:1]", "read-only"),
        ("ds_write_b32 v1, v0", "write to LDS at 0, past the 0 bytes"),
        ("scratch_store_dword off, v0, off", "scratch"),
        ("s_setpc_b64 s[4:5]", "not an instruction"),
        ("s_trap 2", "trapped"),
        ("global_load_dword v4, v1, s[4:5] | v_add_u32 v5, 1, v4", "before the s_waitcnt"),
        ("global_load_dword v4, v1, s[4:5] | s_waitcnt lgkmcnt(0) | v_mov_b32 v4, 0", "before the s_waitcnt"),
        (
            "ds_read_b32 v4, v1 | ds_read_b32 v5, v1 | s_waitcnt lgkmcnt(1)"
            " | v_mov_b32 v6, v4 | v_mov_b32 v6, v5",
            "s_waitcnt",
        ),
        (
            "s_load_dword s10, s[4:5], 0 | s_load_dword s11, s[4:5], 0 | s_waitcnt lgkmcnt(1)"
            " | s_mov_b32 s12, s10",
            "s_waitcnt",
        ),
    ],
)
def test_a_fault_stops_at_its_instruction(code, cause):
    program = _executor.Program(wrap(code))
    result = launch(program, (words(),))
    assert result.outcome == "fault"
    assert re.search(cause, result.message)
    (wave,) = result.waves
    assert (wave.state, program.instructions[wave.pc].text) == ("stopped", code.split(" | ")[-1])


@pytest.mark.parametrize("half", [0, 1])
def test_a_widened_atomic_may_stick_out_of_its_buffer_if_it_changes_nothing_there(half):
    load = f"s_and_b32 s4, s4, -4 | {ONE_LANE} | global_load_dword v5, v2, s[4:5] | {WAIT}"
    swap = "v_add_u32 v4, {}, v5 | global_atomic_cmpswap v2, v[4:5], s[4:5]"
    word = np.array([7, 7], np.uint16)
    element = word[half : half + 1]
    assert run(load, element).outcome == "fault"
    assert run(f"{load} | {swap.format(1 << 16 * (1 - half))}", element).outcome == "fault"
    assert run(f"{load} | {swap.format(1 << 16 * half)}", element).outcome == "ok"
    assert word.tolist() == [8 - half, 7 + half]


def test_a_read_only_buffer_is_never_written():
    frozen = np.frombuffer(bytes(256), np.uint32)
    assert run("global_store_dword v1, v0, s[4:5]", frozen).outcome == "fault"
    assert not frozen.any()


@pytest.mark.parametrize(
    "code", ["v_future_op v1, v2", "v_mov_b32 v1, v2 dpp8:[0]", "ds_write_b32 v1, v1 gds", ".long"]
)
def test_what_is_not_modelled_matters_only_when_reached(code):
    assert run(f"s_branch 1f | {code} | 1:", words()).outcome == "ok"
    program = _executor.Program(wrap(code))
    result = launch(program, (words(),))
    assert (result.outcome, program.instructions[result.waves[0].pc].text) == ("unsupported", code)


def test_writes_reach_the_buffers_whatever_the_outcome():
    out = words()
    assert run("global_store_dword v1, v0, s[4:5] | s_trap 2", out, arch="gfx942").outcome == "fault"
    assert out.tolist() == list(range(64))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"grid": (2**12, 2**12, 2)}, "more than the executor's 16777216 workgroups"),
        ({"grid": (2**40, 2**40, 2**48)}, "more than the executor's"),
        ({"grid": -1}, "each extent of the grid"),
        ({"lds": 65537}, "65536 bytes of LDS"),
        ({"resident": 0}, "resident"),
        ({"seed": 2**64}, "the seed"),
        ({"grid": 1024, "waves": 16, "scratch": 100_000}, "8 GiB"),
    ],
)
def test_a_launch_past_a_limit_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        run("", words(), **options)


def test_an_empty_grid_runs_nothing():
    result = run("s_trap 2", words(), grid=(5, 0, 1))
    assert (result.outcome, result.counters.instructions) == ("ok", 0)


def test_progress_is_reported_and_can_end_the_launch():
    def progress(steps, finished):
        raise RuntimeError(steps > 0, finished)

    with pytest.raises(RuntimeError, match="True, 0"):
        run(COUNT_FOR_EVER, words(), progress=progress)


def test_ctrl_c_ends_a_launch():
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, _thread.interrupt_main).start()
        run(COUNT_FOR_EVER, words(), step_limit=2**33)

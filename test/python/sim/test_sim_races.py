"""One run on any seed finds a race in a Triton kernel, and says where it is and what is missing."""

import pickle

import numpy as np
import pytest
import support
import triton
import triton.language as tl
from sim_kernels import launch_case, line_of
from triton_hcu_fix import sim
from triton_hcu_fix.sim.internal import Judge

BLOCK = 256


@triton.jit
def hand_over(data, flag, out, RELEASE: tl.constexpr, ACQUIRE: tl.constexpr, SCOPE: tl.constexpr):
    lane = tl.arange(0, 64)
    if tl.program_id(0) == 0:
        tl.store(data + lane, lane + 1)
        tl.atomic_add(flag, 1, sem=RELEASE, scope=SCOPE)
    else:
        while tl.atomic_cas(flag, 1, 2, sem=ACQUIRE, scope=SCOPE) != 1:
            pass
        tl.store(out + lane, tl.load(data + lane))


@triton.jit
def add_one(total, lock, LOCKED: tl.constexpr):
    lane = tl.arange(0, 256)
    if LOCKED:
        while tl.atomic_cas(lock, 0, 1) != 0:
            pass
    tl.store(total + lane, tl.load(total + lane) + 1)
    if LOCKED:
        tl.atomic_xchg(lock, 0)


@triton.jit
def fill_tiles(out, step):
    tl.store(out + tl.program_id(1) * step + tl.arange(0, 256), tl.program_id(1))


@triton.jit
def sum_of_partials(partials, flag, out):
    lane = tl.arange(0, 256)
    if tl.program_id(0) == 0:
        tl.store(partials + lane, lane + 1)
        tl.debug_barrier()
        tl.atomic_xchg(flag, 1, sem="release")
    else:
        while tl.atomic_cas(flag, 1, 1, sem="acquire") != 1:
            pass
        tl.debug_barrier()
        tl.store(out + lane, tl.load(partials + lane))


@pytest.mark.parametrize(
    ("device", "arch", "mode", "is_right"),
    [
        (sim.device, "gfx90a", "0", True),
        (sim.device, "gfx936", "0", False),
        (sim.device, "gfx936", "strict", True),
        (Judge, "gfx90a", "0", True),
        (Judge, "gfx90a", "1", False),
        (Judge, "gfx90a", "strict", True),
    ],
)
def test_on_hygons_model_a_barrier_does_not_wait_for_stores(device, arch, mode, is_right):
    """Mode 1 stands for a repair that forgets the wait: the kernel is skipped."""
    skipped = "sum_of_partials" if mode == "1" else ""
    verdicts = set()
    for seed in range(8):
        partials, out = np.zeros((2, 256), np.int32)
        with support.environment(TRITON_HCU_FIX=mode, TRITON_HCU_FIX_SKIP=skipped), device(arch, seed):
            sum_of_partials[(2,)](partials, np.zeros(1, np.int32), out)
        verdicts.add(out.all())
    assert all(verdicts) == is_right


def races(arch, launch):
    """The error under each kind of schedule."""
    for seed in range(8):
        with pytest.raises(sim.RaceError) as caught, sim.device(arch, seed, races=True):
            launch()
        yield caught.value


def hand_over_with(*orders):
    data, out = np.zeros((2, 64), np.int32)
    hand_over[(2,)](data, np.zeros(1, np.int32), out, *orders, num_warps=1)


@pytest.mark.parametrize("arch", support.ARCHS)
@pytest.mark.parametrize(
    ("orders", "link", "line"),
    [
        (("release", "relaxed", "gpu"), "the wait on line {} does not acquire", "while"),
        (("relaxed", "acquire", "gpu"), "the atomic on line {} does not release", "atomic_add"),
        (("release", "acquire", "cta"), "the atomic on line {} does not release", "atomic_add"),
    ],
    ids=["no acquire", "no release", "narrow scope"],
)
def test_a_missing_link_is_named(arch, orders, link, line):
    store, load = (line_of(hand_over, text) for text in ("tl.store(data", "tl.load(data"))
    for error in races(arch, lambda: hand_over_with(*orders)):
        cause = error.launch.cause
        assert cause.startswith("a race on data[0] between the store at ")
        assert f"test_sim_races.py:{store} (workgroup 0, wave 0) and the load at " in cause
        assert f"test_sim_races.py:{load} (workgroup 1, wave 0): " in cause
        assert link.format(line_of(hand_over, line)) in cause
        assert [wave.source[0].line for wave in error.launch.waves] == [store, load]
        assert "| tl.store(data + lane, lane + 1)" in str(error)


@pytest.mark.parametrize("arch", support.ARCHS)
def test_an_update_needs_its_lock(arch):
    def launch(locked=False):
        add_one[(4,)](np.zeros(BLOCK, np.int32), np.zeros(1, np.int32), locked)

    assert all("a race on total[" in str(error) for error in races(arch, launch))
    with sim.device(arch, races=True) as device:
        launch(locked=True)
        hand_over_with("release", "acquire", "gpu")
    assert device.launches == 2


def test_tiles_that_overlap_by_one_element_race():
    out = np.zeros(2 * BLOCK, np.int16)
    for error in races("gfx90a", lambda: fill_tiles[1, 2](out, BLOCK - 1)):
        assert "a race on out[255] between the store" in error.launch.cause
        assert "(workgroup (0, 1), wave 0)" in error.launch.cause
    assert isinstance(error, sim.LaunchError) and error.launch.outcome == "race"
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


@triton.jit
def count_beside_a_neighbour(cells):
    """Each half of a word is another cell, yet LLVM loads and swaps the whole word."""
    if tl.program_id(0) == 0:
        tl.store(cells, tl.full((), 7, tl.int16))
    else:
        me = tl.program_id(0).to(tl.int16)
        while tl.atomic_cas(cells + 1, me - 1, me, sem="relaxed") != me - 1:
            pass
        tl.atomic_add((cells + 2).to(tl.pointer_type(tl.float16)), me.to(tl.float16), sem="relaxed")


@pytest.mark.parametrize("arch", support.ARCHS)
def test_an_atomic_that_llvm_expands_is_still_one_atomic(arch):
    for seed in range(8):
        cells = np.zeros(4, np.int16)
        with sim.device(arch, seed, races=True):
            count_beside_a_neighbour[(4,)](cells)
        assert cells.tolist() == [7, 3, np.float16(6).view(np.int16), 0]


@triton.jit
def double_in_place(x, out, USES: tl.constexpr):
    """Four waves load each element, and one stores it."""
    lane = tl.arange(0, 64)
    old, scale = tl.load(x + lane), tl.load(x + 64)
    tl.store(x + lane, 2 * old)
    tl.store(x + 64, scale + 1)
    tl.store(out + tl.arange(0, 256), scale if USES else 1)


@pytest.mark.parametrize("arch", support.ARCHS)
def test_the_copies_of_an_update_in_place_race_only_if_they_are_used(arch):
    x, out = np.ones(65, np.int32), np.zeros(BLOCK, np.int32)
    for seed in range(8):
        with sim.device(arch, seed, races=True):
            double_in_place[(1,)](x, out, False)
    assert x.tolist() == [256] * 64 + [9]
    for error in races(arch, lambda: double_in_place[(1,)](x, out, True)):
        assert "a race on x[64]" in str(error)


def test_detection_is_off_by_default():
    with sim.device() as device:
        hand_over_with("release", "relaxed", "gpu")
    assert device.last.outcome == "ok"


def test_stock_releases_without_a_barrier():
    with support.stock():
        errors = list(races("gfx90a", lambda: launch_case("ordered_release_covers_all_warps")))
    assert any("no barrier stands between them" in str(error) for error in errors)


#: These give right values, yet have a race in their source.
RACY = {
    "origin_int_to_ptr_race": "a race on best.1. between",  # A plain load tests what atomics update.
    "thread_id_wait_address": "does not acquire",  # Its wait is volatile.
}


@pytest.mark.parametrize("name", RACY)
def test_a_case_with_a_race_of_its_own_keeps_it(name):
    with pytest.raises(sim.RaceError, match=RACY[name]), sim.device("gfx942", races=True):
        launch_case(name)


@pytest.mark.parametrize("arch", support.ARCHS)
@pytest.mark.parametrize("name", [name for name in support.CORRECT_CASES if name not in RACY])
def test_a_repaired_case_has_no_race(name, arch):
    for seed in range(16 if support.full() else 2):
        with Judge(arch, seed, races=True) as device:
            launch_case(name)
        assert device.last.outcome == "ok"


@triton.jit
def poll_in_narrow_scope(flag):
    if tl.program_id(0) == 0:
        tl.atomic_xchg(flag, 1, sem="release")
    else:
        while tl.atomic_add(flag, 0, sem="acquire", scope="cta") == 0:
            pass


@pytest.mark.parametrize("arch", support.ARCHS)
def test_a_poll_that_became_a_plain_load_is_named(arch):
    line = line_of(poll_in_narrow_scope, "while")
    for error in races(arch, lambda: poll_in_narrow_scope[(2,)](np.zeros(1, np.int32))):
        assert f":{line} (" in error.launch.cause and "its scope is too narrow" in error.launch.cause

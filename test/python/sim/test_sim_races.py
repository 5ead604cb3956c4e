"""One run on any seed finds a race in a Triton kernel, and says where it is and what is missing."""

import contextlib
import pickle
import re

import numpy as np
import pytest
import support
import triton
import triton.language as tl
from sim_kernels import launch_case, line_of
from triton_hcu_fix import sim
from triton_hcu_fix._hosts import features
from triton_hcu_fix.sim.internal import Judge

BLOCK = 256
NEEDS_CV = pytest.mark.skipif(not features.has_cv_modifier(), reason="this Triton has no .cv")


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


@triton.jit(noinline=True)
def count_call(calls):
    tl.atomic_add(calls, 1, sem="relaxed")


@triton.jit(noinline=True)
def count_twice(calls):
    """A call inside a call gives the kernel a stack."""
    count_call(calls)
    count_call(calls)


@triton.jit
def double_after_a_call(x, calls, out):
    count_twice(calls)
    lane = tl.arange(0, 64)
    tl.store(x + lane, 2 * tl.load(x + lane))
    tl.store(out + tl.arange(0, 256), 1)


def test_a_store_to_a_tensor_is_not_taken_for_a_spill():
    x, calls, out = np.ones(64, np.int32), np.zeros(1, np.int32), np.zeros(BLOCK, np.int32)
    with sim.device(races=True):
        assembly = double_after_a_call[(1,)](x, calls, out).asm["amdgcn"]
    assert "buffer_store" in assembly and "private_segment_fixed_size 0" not in assembly
    assert (x == 2).all()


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
}


@pytest.mark.parametrize("name", RACY)
def test_a_case_with_a_race_of_its_own_keeps_it(name):
    with pytest.raises(sim.RaceError, match=RACY[name]), sim.device("gfx942", races=True):
        launch_case(name)


@pytest.mark.parametrize("arch", support.ARCHS)
@pytest.mark.parametrize("name", [name for name in support.CORRECT_CASES if name not in RACY])
def test_a_repaired_case_has_no_race(name, arch):
    case = support.load_case(name)
    for seed in range(16 if support.full() else 2):
        with Judge(arch, seed, races=True) as device:
            support.launch(device, case.KERNEL, case.GRID, case.args(), num_warps=case.NUM_WARPS)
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
        assert f':{line} has scope="cta": its scope is too narrow' in error.launch.cause


def test_a_narrow_scope_is_named_in_a_deadlock_too():
    with pytest.raises(sim.DeadlockError, match="its scope is too narrow"):
        for seed in range(8):
            with sim.device(seed=seed):
                poll_in_narrow_scope[(2,)](np.zeros(1, np.int32))


@pytest.mark.parametrize("scope", ["cta", "gpu"])
def test_a_scope_is_blamed_only_if_it_is_too_narrow(scope):
    orders = ("release" if scope == "cta" else "relaxed", "acquire", scope)
    for error in races("gfx90a", lambda: hand_over_with(*orders)):
        blame = f':{line_of(hand_over, "atomic_add")} has scope="cta"'
        assert (blame in error.launch.cause) == ("scope" in error.launch.cause) == (scope == "cta")


@pytest.mark.parametrize("block", [256, 1024], ids=["two lanes", "two elements of a thread"])
def test_an_index_add_with_plain_accesses_races_within_a_wave(block):
    kernel = support.load_case("userbug_index_add_plain").KERNEL
    x, index = np.arange(block, dtype=np.float32), np.arange(block, dtype=np.int32)
    for error in races("gfx90a", lambda: kernel[(1,)](np.zeros_like(x), index // 2, x, block)):
        assert "a race on out[" in error.launch.cause
        assert "elements of one store write different values" in error.launch.cause
    out = np.zeros_like(x)
    with sim.device(races=True):
        kernel[(1,)](out, index[::-1].copy(), x, block)
    assert (out == x[::-1]).all()


@triton.jit
def add_one_unlocked(x, out, WIDTH: tl.constexpr):
    cells = x + tl.arange(0, WIDTH) if WIDTH > 1 else x
    tl.store(cells, tl.load(cells, cache_modifier=".cv") + 1)


@triton.jit
def read_neighbour(x, out, WIDTH: tl.constexpr):
    me, lane = tl.program_id(0), tl.arange(0, WIDTH)
    tl.store(x + me * WIDTH + lane, me + 1)
    tl.store(out + me * WIDTH + lane, tl.load(x + (me + 1) % 4 * WIDTH + lane, cache_modifier=".cv"))


@NEEDS_CV
@pytest.mark.parametrize("arch", support.ARCHS)
@pytest.mark.parametrize(
    ("kernel", "width"), [(add_one_unlocked, BLOCK), (add_one_unlocked, 1), (read_neighbour, BLOCK)]
)
def test_a_cv_load_does_not_hide_a_race(kernel, width, arch):
    errors = races(arch, lambda: kernel[(4,)](*np.zeros((2, 4 * BLOCK), np.int32), width))
    assert all("a race on x[" in error.launch.cause for error in errors)


@triton.jit
def all_sum(ready, stage, x, out, COUNTS: tl.constexpr):
    me, lane = tl.program_id(0), tl.arange(0, 256)
    tl.store(stage + me * 256 + lane, tl.load(x + me * 256 + lane))
    if COUNTS:
        tl.atomic_add(ready, 1, sem="release")
    else:
        tl.atomic_xchg(ready + me, 1, sem="release", scope="sys")
    total = tl.zeros([256], tl.float32)
    for peer in range(4):
        flag, goal = (ready, 4) if COUNTS else (ready + peer, 1)
        while tl.atomic_add(flag, 0, sem="acquire", scope="sys") < goal:
            pass
        total += tl.load(stage + peer * 256 + lane)
    tl.store(out + me * 256 + lane, total)


def launch_twice(seed, counts):
    """Nothing clears the flags between the launches. Returns the second one's cause."""
    ready, (stage, x, out) = np.zeros(4, np.int32), np.ones((3, 4, BLOCK), np.float32)
    with Judge(seed=seed, races=True) as device:
        all_sum[(4,)](ready, stage, x, out, counts)
        with contextlib.suppress(sim.RaceError):
            all_sum[(4,)](ready, stage, 2 * x, out, counts)
    return device.last.cause


def test_flags_left_by_an_earlier_launch_are_named_on_every_schedule():
    wait = rf"py:{line_of(all_sum, 'while')} was already satisfied when the launch began: ready\[\d\] held 1"
    for seed in range(8):
        assert re.search(wait, launch_twice(seed, counts=False))


def test_a_counter_left_by_an_earlier_launch_is_named():
    assert any("it polled once, and ready[0] held 4 then" in launch_twice(seed, True) for seed in range(8))


@triton.jit
def look_back(flags, values, out):
    """Reads every earlier program's value ahead of its flag, and uses it only once the flag was set."""
    me, lane = tl.program_id(0), tl.arange(0, 64)
    tl.store(values + me * 64 + lane, me + 1)
    tl.atomic_xchg(flags + me, 1, sem="release")
    missing, total = me, 0
    while missing > 0:
        is_set = tl.atomic_add(flags + lane, 0, mask=lane < me, sem="acquire")
        seen = tl.load(values + lane * 64, mask=lane < me, other=0, volatile=True)
        missing = tl.sum(((lane < me) & (is_set == 0)).to(tl.int32))
        total = tl.sum(seen)
    tl.store(out + me, total)


@pytest.mark.parametrize("arch", support.ARCHS)
def test_a_volatile_load_may_read_ahead_of_its_flag(arch):
    for seed in range(8):
        flags, values, out = np.zeros((3, 8 * 64), np.int32)
        with Judge(arch, seed, races=True):
            look_back[(8,)](flags, values, out, num_warps=1)
        assert out[:8].tolist() == np.arange(8).cumsum().tolist()


@triton.jit
def add_under_stored_lock(total, lock):
    lane = tl.arange(0, 64)
    while tl.atomic_cas(lock, 0, 1) != 0:
        pass
    tl.atomic_add(total + lane, 1, sem="relaxed")
    tl.debug_barrier()
    tl.store(lock, 0)


@pytest.mark.parametrize("arch", support.ARCHS)
def test_a_store_may_open_a_lock(arch):
    for seed in range(8):
        total = np.zeros(64, np.int32)
        with Judge(arch, seed, races=True):
            add_under_stored_lock[(4,)](total, np.zeros(1, np.int32))
        assert (total == 4).all()

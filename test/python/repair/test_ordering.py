"""A release and an acquire cover every wave, and waves agree on the way to a barrier."""

import warnings

import numpy as np
import pytest
import triton
import triton.language as tl
from repair_support import (
    BACKEND,
    DOT_ARCHS,
    NEEDS_CV,
    TRITON,
    barriers,
    case_outcomes,
    in_loops,
    outcomes,
    repairs,
    zeros,
)
from support import compile_case, compile_kernel, environment, stock
from triton_hcu_fix._support.errors import RepairError

FAILS = {"wrong", "deadlock", "timeout"}


@triton.jit(noinline=True)
def signal_in_function(flag):
    tl.atomic_add(flag, 1, sem="release")


@triton.jit
def exchange(tiles, arrived, out, HOW: tl.constexpr, EXPLICIT: tl.constexpr):
    pid = tl.program_id(0)
    lane = tl.arange(0, 512)
    tl.store(tiles + pid * 512 + lane, pid * 512 + lane + 1)
    if EXPLICIT:
        tl.debug_barrier()
    if HOW == "tensor":
        tl.atomic_add(arrived + lane * 0, 1, mask=lane == 300, sem="release")
    elif HOW == "function":
        signal_in_function(arrived)
    else:
        tl.atomic_add(arrived, 1, sem="release")
    while tl.atomic_add(arrived, 0, sem="acquire") < 2:
        pass
    if EXPLICIT:
        tl.debug_barrier()
    tl.store(out + pid * 512 + lane, tl.load(tiles + (1 - pid) * 512 + lane))


def exchange_arguments(how="scalar", explicit=False):
    return {"tiles": zeros(1024), "arrived": zeros(), "out": zeros(1024), "HOW": how, "EXPLICIT": explicit}


def check_exchange(a):
    assert (a["out"] == np.roll(np.arange(1024) + 1, 512)).all()


@pytest.mark.parametrize("how", ["scalar", "tensor", "function"])
def test_a_release_publishes_every_waves_stores(how):
    def run(**options):
        return outcomes(
            exchange, lambda: exchange_arguments(how), check_exchange, (2,), num_warps=8, **options
        )

    assert run(schedules=100) == {"ok"}
    with environment(TRITON_HCU_FIX_PROFILE=f"{BACKEND}=portable"):
        assert run(schedules=100) == {"ok"}
    if TRITON == (3, 6):
        with stock():
            assert "wrong" in run(schedules=400, until={"wrong"})


def test_no_barrier_is_added_where_one_stands():
    implicit = compile_kernel(exchange, exchange_arguments())
    explicit = compile_kernel(exchange, exchange_arguments(explicit=True))

    def added(compiled):
        return [each for each in compiled.metadata.hcu_fix["changes"] if "a barrier" in each["sentence"]]

    assert added(implicit) and not added(explicit)
    assert barriers(implicit) == barriers(explicit) == 2


@triton.jit
def acquire_then_loop(flag, x, out, n):
    tl.atomic_xchg(flag, 1, sem="acquire")
    lane = tl.arange(0, 256)
    total = tl.zeros([256], tl.int32)
    for row in range(n):
        total += tl.load(x + row * 256 + lane)
    tl.store(out + lane, total)


def test_the_barrier_after_an_acquire_stays_out_of_a_loop():
    compiled = compile_kernel(acquire_then_loop, {"flag": zeros(), "x": zeros(), "out": zeros(), "n": 3})
    assert barriers(compiled) == 1 and in_loops(compiled, "barrier") == []


@triton.jit
def histogram(x, bins):
    tl.atomic_add(bins + tl.load(x + tl.arange(0, 256)), 1)
    tl.atomic_add(bins, 1)


def test_unused_atomics_at_the_default_order_compile_as_stock():
    arguments = {"x": zeros(), "bins": zeros()}
    with stock():
        expected = compile_kernel(histogram, arguments).asm["amdgcn"]
    assert compile_kernel(histogram, arguments).asm["amdgcn"] == expected


def test_waves_agree_on_a_volatile_scalar():
    assert "share-racing-loads" in repairs(compile_case("uniform_volatile_scalar"))
    with stock():
        assert case_outcomes("uniform_volatile_scalar", schedules=200, until=FAILS) & FAILS


@triton.jit
def watch_flags(flags, trips, views):
    """Each of the four waves holds its own copy of the eight flags."""
    pid = tl.program_id(0)
    slot = tl.arange(0, 8)
    tl.atomic_xchg(flags + pid, pid + 1, sem="relaxed")
    count = 0
    view = tl.load(flags + slot, cache_modifier=".cv")
    while tl.min(view) == 0:
        tl.debug_barrier()
        count += 1
        view = tl.load(flags + slot, cache_modifier=".cv")
    lane = pid * 256 + tl.arange(0, 256)
    tl.store(trips + lane, count)
    tl.store(views + lane, tl.sum(view))


@NEEDS_CV
def test_waves_agree_on_a_small_tensor():
    def run(**options):
        arguments = lambda: {"flags": zeros(8), "trips": zeros(8 * 256), "views": zeros(8 * 256)}  # noqa: E731
        return outcomes(watch_flags, arguments, check, (8,), schedules=64, **options)

    def check(a):
        trips = a["trips"].reshape(8, 256)
        assert (trips == trips[:, :1]).all() and (a["views"] == 36).all()

    assert run() == {"ok"}
    # Without buffer ops stock honours `.cv`, so the loads are not what fails.
    # Triton 3.3 reads that variable only once in a process, and may then lose the load as well.
    failures = {"wrong", "timeout"} if TRITON == (3, 3) else {"wrong"}
    with stock(), environment(AMDGCN_USE_BUFFER_OPS="0"):
        assert failures & run(until=failures)


@triton.jit
def steered_release(state, x, flag, VOLATILE: tl.constexpr, EARLY_RETURN: tl.constexpr):
    """Thread 0 changes `state` at once, so a late wave reads the new value. On stock that is harmless."""
    lane = tl.arange(0, 256)
    first = tl.load(state, volatile=VOLATILE) == 0
    tl.store(state, 1)
    if EARLY_RETURN:  # noqa: SIM102
        if not first:
            return
    if first:
        tl.store(x + lane, lane)
        tl.atomic_add(flag, 1, sem="release")
    tl.store(x + 256, tl.sum(tl.load(x + lane)))


@pytest.mark.parametrize(("volatile", "early_return"), [(True, False), (False, False), (True, True)])
def test_a_barrier_of_ours_never_parts_the_waves(volatile, early_return):
    def arguments():
        flags = {"VOLATILE": volatile, "EARLY_RETURN": early_return}
        return {"state": zeros(), "x": zeros(257), "flag": zeros(), **flags}

    def check(a):
        assert a["flag"][0] == 1 and a["x"][256] == 255 * 128

    assert outcomes(steered_release, arguments, check, (1,), schedules=64) == {"ok"}


@triton.jit
def steered_by_assembly(x, flag):
    clock = tl.inline_asm_elementwise("s_getreg_b32 $0, hwreg(HW_REG_HW_ID)", "=s", [], tl.int32, True, 1)
    if clock & 1:
        tl.store(x + tl.arange(0, 256), 1)
        tl.atomic_add(flag, 1, sem="release")


@pytest.mark.skipif(TRITON >= (3, 9), reason="the host adds this barrier itself")
def test_no_barrier_is_added_where_waves_may_differ():
    arguments = {"x": zeros(), "flag": zeros()}
    with pytest.raises(RepairError, match=r"test_ordering.py:\d+: .*no barrier was added"):
        compile_kernel(steered_by_assembly, arguments)
    with environment(TRITON_HCU_FIX="1"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        compiled = compile_kernel(steered_by_assembly, arguments)
    with stock():
        assert barriers(compiled) == barriers(compile_kernel(steered_by_assembly, arguments))
    assert "steered_by_assembly is not fully repaired" in str(caught[0].message)


@triton.jit
def look_before_locking(lock, totals):
    busy = 1
    while busy != 0:
        while tl.load(lock, volatile=True) != 0:
            pass
        busy = tl.atomic_cas(lock, 0, 1, sem="acquire")
    lane = tl.arange(0, 256)
    tl.store(totals + lane, tl.load(totals + lane) + 1)
    tl.atomic_xchg(lock, 0, sem="release")


@pytest.mark.parametrize("profile", ["hcu", "portable"])
def test_no_wave_is_left_waiting_for_a_lock_that_its_own_program_holds(profile):
    def check(a):
        assert (a["totals"] == 3).all()

    with environment(TRITON_HCU_FIX_PROFILE=f"{BACKEND}={profile}"):
        seen = outcomes(look_before_locking, lambda: {"lock": zeros(), "totals": zeros(256)}, check, (3,))
    assert seen == {"ok"}


@triton.jit
def consume_tiles(tiles, ones, flags, out, steps):
    side = tl.arange(0, 32)
    tile = side[:, None] * 32 + side[None, :]
    if tl.program_id(0) == 0:
        for step in range(steps):
            tl.store(tiles + step * 1024 + tile, 1.0)
            tl.debug_barrier()
            tl.atomic_xchg(flags + step, 1, sem="release")
    else:
        wrong = tl.zeros([32, 32], tl.float32)
        for step in range(steps):
            ready = tl.atomic_add(flags + step, 0, sem="acquire")
            square = tl.load(tiles + step * 1024 + tile)
            wrong += tl.where(ready == 1, 32 - tl.dot(square, tl.load(ones + step * 1024 + tile)), 0)
        tl.store(out + tile, wrong)


def test_the_pipeliner_moves_no_load_ahead_of_an_acquire():
    def run(**options):
        return outcomes(consume_tiles, arguments, check, (2,), DOT_ARCHS[-1], 100, **options)

    def arguments():
        tiles = zeros(6144, np.float16)
        return {
            "tiles": tiles,
            "ones": tiles + 1,
            "flags": zeros(6),
            "out": zeros(1024, np.float32),
            "steps": 6,
        }

    def check(a):
        assert not a["out"].any()

    assert run() == {"ok"}
    if TRITON == (3, 6):
        with stock():
            assert "wrong" in run(until={"wrong"})

"""Kernels that stock gets right, and that a careless repair would break."""

import pytest
import triton
import triton.language as tl
from repair_support import BACKEND, outcomes, zeros
from support import compile_kernel, environment
from triton_hcu_fix._repair import passes

PROFILES = pytest.mark.parametrize("profile", ["hcu", "portable"])


@triton.jit
def lock_in_loop(lock, tile, rounds):
    lane = tl.arange(0, 64)
    for _ in range(rounds):
        while tl.atomic_cas(lock, 0, 1, scope="sys") == 1:
            pass
        tl.store(tile + lane, tl.load(tile + lane) + 1)
        tl.atomic_xchg(lock, 0, scope="sys")


@PROFILES
def test_one_waves_other_lanes_do_not_run_a_critical_section_early(profile):
    def arguments():
        return {"lock": zeros(), "tile": zeros(64), "rounds": 3}

    def check(a):
        assert (a["tile"] == 9).all()

    with environment(TRITON_HCU_FIX_PROFILE=f"{BACKEND}={profile}"):
        assert outcomes(lock_in_loop, arguments, check, (3,), num_warps=1) == {"ok"}


@triton.jit
def read_own_write(count, done):
    tl.atomic_add(count, 1, sem="relaxed")
    if tl.load(count, volatile=True) == 1:
        tl.atomic_xchg(done, 1)


@PROFILES
def test_a_shared_load_is_no_older_than_the_programs_own_write(profile):
    def check(a):
        assert a["done"][0] == 1

    with environment(TRITON_HCU_FIX_PROFILE=f"{BACKEND}={profile}"):
        seen = outcomes(
            read_own_write, lambda: {"count": zeros(), "done": zeros()}, check, (1,), schedules=200
        )
    assert seen == {"ok"}


@triton.jit
def overwrite_after_ticket(cells, ticket, out):
    lane = tl.arange(0, 256)
    old = tl.load(cells + lane)
    tl.atomic_add(cells + 255, tl.atomic_add(ticket, 1, sem="acquire") + 5, sem="relaxed")
    tl.store(out + lane, old)


def test_the_barrier_that_stock_puts_after_a_used_atomic_still_orders():
    def arguments():
        return {"cells": zeros(256), "ticket": zeros(), "out": zeros(256)}

    def check(a):
        assert not a["out"].any() and a["cells"][255] == 5

    assert outcomes(overwrite_after_ticket, arguments, check, (1,), schedules=64) == {"ok"}


@triton.jit(noinline=True)
def wait_for_board(board):
    view = tl.load(board + tl.arange(0, 4), volatile=True)
    while tl.min(view) == 0:
        view = tl.load(board + tl.arange(0, 4), volatile=True)
    return tl.sum(view)


@triton.jit
def ticket_then_call(counter, board, out):
    ticket = tl.atomic_add(counter, 1, sem="relaxed")
    total = wait_for_board(board)
    tl.store(out + tl.arange(0, 256), ticket + total + tl.sum(tl.arange(0, 256) * ticket))


@PROFILES
def test_a_callee_does_not_overwrite_lds_that_its_caller_still_reads(profile):
    def arguments():
        return {"counter": zeros() + 1, "board": zeros(4) + 100, "out": zeros(256)}

    def check(a):
        assert (a["out"] == 401 + 255 * 128).all()

    with environment(TRITON_HCU_FIX_PROFILE=f"{BACKEND}={profile}"):
        assert outcomes(ticket_then_call, arguments, check, (1,), "gfx942", 100) == {"ok"}


def test_a_fallback_fails_these_tests(monkeypatch):
    run = passes.run

    def break_hcu(names, module, host, *rest):
        if host.profile == "hcu" and "elect-leader" in names:
            raise RuntimeError("broken on purpose")
        return run(names, module, host, *rest)

    monkeypatch.setattr(passes, "run", break_hcu)
    with pytest.raises(pytest.fail.Exception, match="portable profile did the work"):
        compile_kernel(read_own_write, {"count": zeros(), "done": zeros()}, num_warps=2)

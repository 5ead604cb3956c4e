"""More members of each family in test/cases: other types, other ways in, and the rules' limits."""

import numpy as np
import pytest
import triton
import triton.language as tl
from repair_support import (
    NEEDS_CV,
    TRITON,
    barriers,
    in_loops,
    instructions,
    outcomes,
    repairs,
    right_only_once_repaired,
    zeros,
)
from support import compile_case, compile_kernel, environment, stock


@triton.jit(noinline=True)
def sample_in_function(cell):
    return tl.load(cell, volatile=True, cache_modifier=".cv")


@triton.jit
def spread_a_sample(cell, out, HOW: tl.constexpr):
    """Rule 1, with no branch and no barrier in sight."""
    lane = tl.arange(0, 256)
    if tl.program_id(0) == 0:
        for i in range(60):
            tl.atomic_xchg(cell, i, sem="relaxed")
    else:
        if HOW == "scalar":
            seen = tl.load(cell, volatile=True, cache_modifier=".cv")
        elif HOW == "called":
            seen = sample_in_function(cell)
        elif HOW == "small tensor":
            seen = tl.sum(tl.load(cell + tl.zeros([2], tl.int32), volatile=True, cache_modifier=".cv"))
        else:
            tl.load(cell, volatile=True)
            text: tl.constexpr = "s_memtime $0\ns_waitcnt lgkmcnt(0)"
            seen = tl.inline_asm_elementwise(text, "=s", [], tl.int64, False, 1).to(tl.int32)
        tl.store(out + (tl.program_id(0) - 1) * 256 + lane, seen)


@NEEDS_CV
@pytest.mark.parametrize("how", ["scalar", "called", "small tensor", "clock"])
def test_a_sample_has_one_value_whatever_it_is_used_for(how, profile):
    def check(a):
        assert (a["out"] == a["out"][:, :1]).all()

    arguments = lambda: {"cell": zeros(), "out": zeros((7, 256)), "HOW": how}  # noqa: E731
    right_only_once_repaired(spread_a_sample, arguments, check, (8,))


@triton.jit(noinline=True)
def put(cell, value):
    tl.store(cell, value)


@triton.jit
def patch_a_row(table, out, ticket, HOW: tl.constexpr):
    """Rule 2: the row is read before and after thread 0 changes a cell of its last wave."""
    tl.atomic_add(ticket, 1, sem="release")
    row = tl.load(table).to(tl.pointer_type(tl.int32))
    lane = tl.arange(0, 256)
    before = tl.load(row + lane)
    if HOW == "store":
        tl.store(row + 255, 9)
    elif HOW == "called":
        put(row + 255, 9)
    else:
        tl.atomic_add(row + 255, 4, sem="relaxed")
    tl.store(out + lane, before * 100 + tl.load(row + lane))


@pytest.mark.parametrize("how", ["store", "called", "atomic"])
def test_a_scalar_write_keeps_its_place_among_the_loads_of_its_address(how, profile):
    def check(a):
        assert a["out"].tolist() == [505] * 255 + [509]

    arguments = lambda: {"table": [zeros(256) + 5], "out": zeros(256), "ticket": zeros(), "HOW": how}  # noqa: E731
    right_only_once_repaired(patch_a_row, arguments, check, (1,))


@triton.jit
def write_beside(row, cell, out, ticket):
    lane = tl.arange(0, 256)
    tl.atomic_add(ticket, 1, sem="release")
    before = tl.load(row + lane)
    tl.store(cell, tl.load(cell) + 1)
    tl.store(out + lane, before)


def test_neither_another_argument_nor_a_value_that_only_the_leader_uses_costs_anything():
    compiled = compile_kernel(write_beside, dict.fromkeys(("row", "cell", "out", "ticket"), zeros()))
    assert compiled.metadata.shared == 0
    assert barriers(compiled) == 0


@triton.jit
def patch_then_multiply(a, b, c, ticket, steps, INSIDE: tl.constexpr):
    """Rule 2 against the pipeliner, and against the host's hoisting of a loop's first loads."""
    side = tl.arange(0, 32)
    tile = side[:, None] * 32 + side[None, :]
    tl.atomic_add(ticket, 1, sem="release")
    left, total = a + tile, tl.zeros([32, 32], tl.float32)
    if not INSIDE:
        tl.store(a + 1023, 1.0)
    for step in range(steps):
        if INSIDE:
            tl.store(a + step * 1024 + 1023, 1.0)
        total += tl.dot(tl.load(left), tl.load(b + step * 1024 + tile))
        left += 1024
    tl.store(c + tile, total)


@pytest.mark.parametrize("inside", [False, True])
def test_no_load_of_a_product_overtakes_a_scalar_store(inside):
    def arguments():
        a = zeros(3 * 1024, np.float16)
        return {
            "a": a,
            "b": a + 1,
            "c": zeros(1024, np.float32),
            "ticket": zeros(),
            "steps": 3,
            "INSIDE": inside,
        }

    def check(a):
        assert (a["c"][-32:] == (3 if inside else 1)).all() and not a["c"][:-32].any()

    right_only_once_repaired(patch_then_multiply, arguments, check, (1,))
    assert ("forbid-pipelining" in repairs(compile_kernel(patch_then_multiply, arguments()))) == inside


@triton.jit
def multiply_and_signal(a, b, c, done, steps, SEM: tl.constexpr, SIDE: tl.constexpr):
    side, depth = tl.arange(0, SIDE), tl.arange(0, 64)
    total = tl.zeros([SIDE, SIDE], tl.float32)
    for step in range(steps):
        left = tl.load(a + step * SIDE * 64 + side[:, None] * 64 + depth[None, :])
        total += tl.dot(left, tl.load(b + step * SIDE * 64 + depth[:, None] + side[None, :] * 64))
        tl.atomic_add(done, 1, sem=SEM)
    tl.store(c + side[:, None] * SIDE + side[None, :], total)


def signal_arguments(sem, side):
    ones = np.ones(3 * side * 64, np.float16)
    arrays = {"a": ones, "b": ones, "c": zeros(side * side, np.float32), "done": zeros()}
    return {**arrays, "steps": 3, "SEM": sem, "SIDE": side}


@pytest.mark.one_triton
@pytest.mark.parametrize(("side", "num_warps"), [(32, 4), (256, 8)])
def test_a_loop_that_only_ends_in_a_release_keeps_its_pipeline(side, num_warps):
    def check(a):
        assert (a["c"] == 3 * 64).all() and a["done"][0] == 3

    def compiled(sem):
        return compile_kernel(multiply_and_signal, signal_arguments(sem, side), "gfx942", num_warps=num_warps)

    assert "ttg.local_store" in compiled("release").asm["ttgir"]
    assert "forbid-pipelining" in repairs(compiled("acquire"))
    assert ("undo-ping-pong" in repairs(compiled("release"))) == (num_warps == 8)
    arguments = lambda: signal_arguments("release", side)  # noqa: E731
    seen = outcomes(multiply_and_signal, arguments, check, (1,), "gfx942", 2, races=True, num_warps=num_warps)
    assert seen == {"ok"}


@triton.jit
def back_off(turn, row, HOW: tl.constexpr):
    pid, lane = tl.program_id(0), tl.arange(0, 256)
    naps = 0
    while tl.atomic_add(turn, 0, sem="acquire") < pid:
        if HOW == "always":
            tl.inline_asm_elementwise("s_sleep 2", "=s", [], tl.int32, False, 1)
        else:
            naps += 1
            if naps > 4:
                tl.inline_asm_elementwise("s_sleep 8 ; longer\nv_mov_b32 $0, 0", "=v", [], tl.int32, False, 1)
    tl.store(row + lane, tl.load(row + 255 - lane) * 0 + tl.load(row + lane) + 1)
    tl.atomic_add(turn, 1, sem="release")


@pytest.mark.parametrize("how", ["always", "in time"])
def test_a_wait_that_sleeps_is_still_one_threads(how):
    def check(a):
        assert (a["row"] == 4).all()

    arguments = lambda: {"turn": zeros(), "row": zeros(256), "HOW": how}  # noqa: E731
    compiled = compile_kernel(back_off, arguments())
    assert in_loops(compiled, "s_sleep") and in_loops(compiled, "barrier|^ds_") == []
    right_only_once_repaired(back_off, arguments, check, (4,))


@triton.jit
def copy_from(start, x, y, HOW: tl.constexpr):
    if HOW == "load":
        first = tl.multiple_of(tl.load(start, volatile=True), 16)
    else:
        first = 0
        while tl.atomic_add(start, 0) > first:
            first += 16
    offsets = first + tl.arange(0, 2048)
    tl.store(y + offsets, tl.load(x + offsets))


@pytest.mark.parametrize("how", ["load", "loop"])
def test_what_the_host_knew_of_a_value_survives_its_hand_over(how, profile):
    halves = zeros(4096, np.float16)

    def stores():
        compiled = compile_kernel(copy_from, {"start": zeros(), "x": halves, "y": halves, "HOW": how})
        return [each.split()[0].split("_")[-1] for each in instructions(compiled, "_store_")]

    # Triton 3.0 and 3.1 store a word at a time, and leave it to LLVM to join the words.
    assert stores() == ["dwordx4"] or (TRITON < (3, 2) and stores() == ["dword"] * 4)


@triton.jit
def copy_hinted_tile(x, y, first):
    cells = tl.max_contiguous(tl.multiple_of(x + first + tl.arange(0, 1024), 16), 4)
    tl.store(y + tl.arange(0, 1024), tl.load(cells, volatile=True))


@NEEDS_CV
def test_hints_on_a_volatile_loads_pointers_survive():
    compiled = compile_kernel(copy_hinted_tile, {"x": zeros(), "y": zeros(), "first": 4})
    (load,) = instructions(compiled, "^(global|buffer|flat)_load")
    assert load.startswith(("global_load_dwordx4", "flat_load_dwordx4"))


@triton.jit
def store_and_load(cells, out):
    lane = tl.arange(0, 256)
    tl.store(cells + lane, 3)
    last = tl.atomic_load(cells + 255, sem="relaxed")
    tl.atomic_store(cells + 254, last + 4, sem="relaxed")
    tl.store(out + lane, tl.load(cells + 254 + lane * 0))


@pytest.mark.skipif(not hasattr(tl, "atomic_store"), reason="only Triton 3.9 has atomic loads and stores")
def test_an_atomic_load_or_store_of_a_scalar_is_the_leaders():
    def check(a):
        assert (a["out"] == 7).all()

    def run(**options):
        return outcomes(
            store_and_load, lambda: {"cells": zeros(256), "out": zeros(256)}, check, (1,), **options
        )

    assert run() == {"ok"}
    with stock():
        assert "wrong" in run(until={"wrong"})


def test_every_wave_drains_before_the_barrier_ahead_of_a_release():
    lines = instructions(compile_case("radix_select_rounds"))
    histogram = next(index for index, line in enumerate(lines) if "atomic_add" in line)
    assert any("vmcnt(0)" in line for line in lines[histogram : lines.index("s_barrier", histogram)])


@triton.jit(noinline=True)
def poll(cell, amount):
    return tl.atomic_add(cell, amount, sem="acquire")


@triton.jit
def wait(cell, n):
    while poll(cell, n - n) < n:
        pass


@pytest.mark.one_triton
def test_on_ppu_a_zero_that_only_the_host_can_see_is_still_a_poll():
    with environment(TRITON_HCU_FIX_PROFILE="nvidia=ppu"):
        compiled = compile_kernel(wait, {"cell": zeros(), "n": 3}, "sm80")
    assert "keep-atomic-polls" in repairs(compiled) and "atom.global.gpu.acq_rel" in compiled.asm["ptx"]

"""Pointer arguments may overlap. Each kernel here is given one tensor twice."""

import numpy as np
import pytest
import triton
import triton.language as tl
from repair_support import barriers, in_loops, outcomes, right_only_once_repaired, zeros
from support import compile_kernel, stock


@triton.jit
def watch_through_alias(counter, view, seen, HOW: tl.constexpr):
    row = seen + tl.program_id(0) * 256 + tl.arange(0, 256)
    if HOW == "before":
        tl.store(row, tl.load(view))
        tl.atomic_add(counter, 1, sem="release")
    elif HOW == "after":
        tl.atomic_add(counter, 1, sem="release")
        tl.store(row, tl.load(view))
    else:
        total = 0
        for _ in range(4):
            total += tl.load(view)
            tl.atomic_add(counter, 1, sem="release")
        tl.store(row, total)


@pytest.mark.parametrize("how", ["before", "after", "in a loop"])
def test_waves_agree_on_a_counter_that_is_read_through_another_argument(how, profile):
    def arguments():
        counter = zeros()
        return {"counter": counter, "view": counter, "seen": zeros((8, 256)), "HOW": how}

    def check(a):
        assert (a["seen"] == a["seen"][:, :1]).all()

    if how == "before":  # On stock, the scalar cache happens to give all waves one value.
        assert outcomes(watch_through_alias, arguments, check, (8,)) == {"ok"}
    else:
        right_only_once_repaired(watch_through_alias, arguments, check, (8,), races=False)


@triton.jit
def chain(source, target, out, done, n):
    lane = tl.arange(0, 256)
    for i in range(n):
        value = tl.load(source + i)
        tl.store(out + i * 256 + lane, value)
        tl.store(target + i, value + 1)
    tl.atomic_add(done, 1, sem="release")


@pytest.mark.parametrize("shift", [0, 1])
def test_a_loops_scalar_loads_and_stores_keep_their_order_through_two_views(shift, profile):
    def arguments():
        cells = zeros(9)
        return {"source": cells, "target": cells[shift:], "out": zeros((8, 256)), "done": zeros(), "n": 8}

    def check(a):
        assert (a["out"] == shift * np.arange(8)[:, None]).all()

    right_only_once_repaired(chain, arguments, check, (1,))


@triton.jit
def steered_by_a_tile(marks_in, marks_out, x, flag, total):
    """A tile's store overwrites the mark. On stock only thread 0's copy of it matters."""
    lane = tl.arange(0, 256)
    mark = tl.load(marks_in)
    tl.store(marks_out + lane, 1)
    if mark == 0:
        tl.store(x + lane, 1, mask=lane == 0)
        tl.atomic_add(flag, 1, sem="release")
    tl.store(total, tl.sum(lane * tl.load(marks_out + lane)))


def test_no_overlap_parts_the_waves_at_a_barrier_of_ours(profile):
    def arguments():
        marks = zeros(256)
        return {"marks_in": marks, "marks_out": marks, "x": zeros(256), "flag": zeros(), "total": zeros()}

    def check(a):
        assert a["total"][0] == 255 * 128

    assert outcomes(steered_by_a_tile, arguments, check, (1,), schedules=64) == {"ok"}
    changes = compile_kernel(steered_by_a_tile, arguments()).metadata.hcu_fix["changes"]
    assert any("one wave reads this for all" in each["sentence"] for each in changes)


@triton.jit
def rescale(maxima_in, maxima_out, tile, ticket):
    head = tl.arange(0, 16)
    cell = head[:, None] * 64 + tl.arange(0, 64)[None, :]
    tl.atomic_add(ticket, 1, sem="release")
    old = tl.load(maxima_in + head)
    tl.store(tile + cell, old[:, None])
    tl.store(maxima_out + head, old + 1)


def test_each_wave_loads_a_small_tensor_before_it_is_overwritten_through_another_argument(profile):
    def arguments():
        maxima = zeros(16)
        return {"maxima_in": maxima, "maxima_out": maxima, "tile": zeros(1024), "ticket": zeros()}

    def check(a):
        assert not a["tile"].any() and (a["maxima_out"] == 1).all()

    right_only_once_repaired(rescale, arguments, check, (1,))


@triton.jit
def sum_rows(x, scales, sums, done, n):
    for row in range(n):
        tl.store(sums + row, tl.sum(tl.load(x + row * 256 + tl.arange(0, 256)) * tl.load(scales + row)))
    tl.atomic_add(done, 1, sem="release")


@pytest.mark.one_triton
def test_a_reductions_barrier_already_keeps_a_load_ahead_of_a_store():
    arguments = {**dict.fromkeys(("x", "scales", "sums", "done"), zeros()), "n": 3}
    repaired = compile_kernel(sum_rows, arguments)
    with stock():
        expected = compile_kernel(sum_rows, arguments)
    assert 0 < len(in_loops(repaired, "s_barrier")) <= len(in_loops(expected, "s_barrier"))
    assert barriers(repaired) <= barriers(expected) + 1

"""Kernels that meet one vendor's quirk each. They take only arrays and integers other than 1."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import triton
import triton.language as tl
from triton_hcu_fix._cases import files, rules
from triton_hcu_fix._cases.case import load

PROGRAMS = 4


class Trial(NamedTuple):
    rule: str
    kernel: Any
    arguments: Callable
    is_right: Callable


def _of_doctor(rule, name):
    case = load(*files.built_in(rules, name))
    assert case.grid == (PROGRAMS,)
    return Trial(rule.text, case.kernel, case.arguments, lambda **values: not case.complaint(values))


@triton.jit
def summed_tickets(counter, sums, rounds):
    total = 0
    for _ in range(rounds):
        total += tl.atomic_add(counter + tl.program_id(0), 1, sem="relaxed")
    tl.store(sums + tl.program_id(0) * 256 + tl.arange(0, 256), total)


@triton.jit
def repeated_pointers(flag, out):
    tl.atomic_add(flag, 1)
    seen = tl.zeros([1024], tl.int32)
    while tl.min(seen) < 4:
        seen = tl.load(flag + tl.zeros([1024], tl.int32), cache_modifier=".cv") + tl.arange(0, 1024)
    tl.store(out + tl.program_id(0) * 1024 + tl.arange(0, 1024), seen)


@triton.jit
def product_and_histogram(tiles, sums):
    cell = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    tile = tl.load(tiles + cell)
    tl.atomic_add(sums + cell, tl.dot(tile, tile))


@triton.jit
def sum_then_product(tiles, sums, count):
    cell = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    scale = tl.sum(tl.load(tiles + tl.arange(0, 256)).to(tl.float32))
    total = tl.zeros([32, 32], tl.float32)
    for step in range(count):
        total += tl.dot(tl.load(tiles + step * 1024 + cell), tl.load(tiles + (count + step) * 1024 + cell))
    tl.store(sums + tl.program_id(0) * 1024 + cell, total * scale)


@triton.jit
def _take(lock):
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass


@triton.jit
def count_under_lock(lock, count, seen, first):
    """Each load of `count` must stay where it is, between the lock and the unlock."""
    lane = tl.arange(0, 256)
    cells, own = count + lane, tl.program_id(0) * 256 + lane
    _take(lock)
    before = tl.load(cells)
    tl.store(cells, before + 1)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)
    tl.store(seen + own, before)


@triton.jit
def read_then_count(lock, count, seen, first):
    """The same, after a first look of which nothing is asked."""
    lane = tl.arange(0, 256)
    cells, own = count + lane, tl.program_id(0) * 256 + lane
    tl.store(first + own, tl.load(cells))
    _take(lock)
    before = tl.load(cells)
    tl.store(cells, before + 1)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)
    tl.store(seen + own, before)


@triton.jit
def snapshot_under_lock(lock, count, seen, first):
    """Nothing needs the load until after the unlock."""
    lane = tl.arange(0, 256)
    cells, own = count + lane, tl.program_id(0) * 256 + lane
    _take(lock)
    tl.store(cells, tl.program_id(0))
    mine = tl.load(cells)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)
    tl.store(seen + own, mine)


def _zeros(*shape, dtype=np.int32):
    return np.zeros(shape, dtype)


_OWN = (
    Trial(
        "each ticket is read before the next overwrites it",
        summed_tickets,
        lambda: {"counter": _zeros(PROGRAMS), "sums": _zeros(PROGRAMS, 256), "rounds": 20},
        lambda sums, **_: sums == sum(range(20)),
    ),
    Trial(
        "a wait ends though each thread holds one pointer four times",
        repeated_pointers,
        lambda: {"flag": _zeros(1), "out": _zeros(PROGRAMS, 1024)},
        lambda out, **_: out == PROGRAMS + np.arange(1024),
    ),
    Trial(
        "it needs no repair",
        product_and_histogram,
        lambda: {"tiles": np.ones(1024, np.float16), "sums": _zeros(1024, dtype=np.float32)},
        lambda sums, **_: sums == 32 * PROGRAMS,
    ),
)
_DOCTORS = [_of_doctor(rule, name) for rule in rules.RULES for name in rule.cases]
QUIRKS = {trial.kernel.__name__: trial for trial in (*_DOCTORS, *_OWN)}


def _under_lock(kernel):
    """Each program sees a number of its own, in all its threads."""
    return Trial(
        "no load leaves its lock",
        kernel,
        lambda: {
            "lock": _zeros(1),
            "count": _zeros(256),
            "seen": _zeros(PROGRAMS, 256),
            "first": _zeros(PROGRAMS, 256),
        },
        lambda seen, **_: np.arange(PROGRAMS) == np.sort(seen, axis=0).T,
    )


#: Each goes wrong on one stand-in, and is not for the tests that try every kernel of QUIRKS.
OTHERS = {
    **{each.__name__: _under_lock(each) for each in (count_under_lock, read_then_count, snapshot_under_lock)},
    "sum_then_product": Trial(
        "a reduction's result outlives the next loop's first stores to LDS",
        sum_then_product,
        lambda: {
            "tiles": np.ones(8192, np.float16),
            "sums": _zeros(PROGRAMS, 1024, dtype=np.float32),
            "count": 4,
        },
        lambda sums, **_: sums == 256 * 32 * 4,
    ),
}

"""Kernels that meet one vendor's quirk each. They take only arrays and integers other than 1."""

import numpy as np
import triton
import triton.language as tl
from triton_hcu_fix._cases.doctor.trials import PROGRAMS, TRIALS, Trial


@triton.jit
def summed_tickets(counter, sums, rounds):
    total = 0
    for _ in range(rounds):
        total += tl.atomic_add(counter + tl.program_id(0), 1, sem="relaxed")
    tl.store(sums + tl.program_id(0) * 256 + tl.arange(0, 256), total)


@triton.jit
def small_claim(cells, won):
    me = tl.program_id(0)
    old = tl.atomic_cas(cells + tl.arange(0, 4), tl.zeros([4], tl.int32), tl.full([4], 1, tl.int32))
    tl.store(won + me * 256 + tl.arange(0, 4)[:, None] * 64 + tl.arange(0, 64)[None, :], 1 - old[:, None])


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
        "one program wins each cell, and all its threads know",
        small_claim,
        lambda: {"cells": _zeros(4), "won": _zeros(PROGRAMS, 256)},
        lambda won, **_: won.sum(axis=0) == 1,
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
QUIRKS = {trial.kernel.__name__: trial for trial in (*TRIALS, *_OWN)}

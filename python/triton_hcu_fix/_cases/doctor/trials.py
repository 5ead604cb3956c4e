"""One small kernel for each rule of the contract, with the values that it must give."""

# Triton gives annotations a meaning of its own, so kernels carry none for mypy.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import triton
import triton.language as tl

PROGRAMS, NUM_WARPS = 4, 4


class Trial(NamedTuple):
    rule: str
    kernel: Any
    arguments: Callable[[], dict[str, Any]]
    is_right: Callable[..., Any]
    #: The repaired code must have no more stores than stock's.
    keeps_width: bool = False


@triton.jit
def one_scalar(counter, seen):
    tl.atomic_add(counter, 1, sem="relaxed")
    tl.store(seen + tl.program_id(0) * 256 + tl.arange(0, 256), tl.load(counter, volatile=True))


@triton.jit
def program_order(rows, before):
    first = tl.program_id(0) * 256
    row = tl.load(rows + first + tl.arange(0, 256))
    tl.atomic_xchg(rows + first + 255, 1)
    tl.store(before + first + tl.arange(0, 256), row)


@triton.jit
def small_atomic(counters, tickets):
    ticket = tl.atomic_add(counters + tl.arange(0, 4), 1)
    cell = tl.arange(0, 4)[:, None] * 64 + tl.arange(0, 64)[None, :]
    tl.store(tickets + tl.program_id(0) * 256 + cell, ticket[:, None])


@triton.jit
def product_after_acquire(tiles, ready, sums, count):
    me = tl.program_id(0)
    cell = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    tl.store(tiles + me * 1024 + cell, tl.full([32, 32], 1, tl.float16))
    tl.atomic_xchg(ready + me, 1, sem="release")
    total = tl.zeros([32, 32], tl.float32)
    for peer in range(count):
        while tl.atomic_add(ready + peer, 0, sem="acquire") == 0:
            pass
        tile = tl.load(tiles + peer * 1024 + cell)
        total += tl.dot(tile, tile)  # With a constant operand, stock Triton 3.0 never ends its compile.
    tl.store(sums + me * 1024 + cell, total)


@triton.jit
def drain_before_release(rows, arrived, copies, count):
    me, lane = tl.program_id(0), tl.arange(0, 256)
    tl.atomic_add(rows + me * 256 + lane, 1, sem="relaxed")
    tl.atomic_add(arrived, 1, sem="release")
    while tl.atomic_add(arrived, 0, sem="acquire") < count:
        pass
    tl.store(copies + me * 256 + lane, tl.load(rows + (me + 1) % count * 256 + lane))


@triton.jit
def volatile_flags(flags, done):
    tl.atomic_xchg(flags + tl.program_id(0), 1, sem="relaxed")
    while tl.min(tl.load(flags + tl.arange(0, 4), volatile=True)) == 0:
        pass
    tl.store(done + tl.program_id(0), 1)


@triton.jit
def hinted_ticket(cursor, out):
    start = tl.multiple_of(tl.atomic_add(cursor, 2048, sem="relaxed"), 2048)
    tl.store(out + start + tl.arange(0, 2048), 1)


def _zeros(*shape: int, dtype: type = np.int32) -> Any:
    return np.zeros(shape, dtype)


#: In the order of the rules.
TRIALS = (
    Trial(
        "a scalar has one value in all waves",
        one_scalar,
        lambda: {"counter": _zeros(1), "seen": _zeros(PROGRAMS, 256)},
        lambda seen, **_: (seen > 0) & (seen == seen[:, :1]),
    ),
    Trial(
        "a scalar write keeps its program order",
        program_order,
        lambda: {"rows": _zeros(PROGRAMS, 256), "before": _zeros(PROGRAMS, 256) - 1},
        lambda before, **_: before == 0,
    ),
    Trial(
        "an atomic runs once, and all get its result",
        small_atomic,
        lambda: {"counters": _zeros(4), "tickets": _zeros(PROGRAMS, 256)},
        lambda tickets, **_: np.arange(PROGRAMS) == np.sort(tickets, axis=0).T,
    ),
    Trial(
        "no access passes an acquire (with tl.dot)",
        product_after_acquire,
        lambda: {
            "tiles": _zeros(PROGRAMS, 1024, dtype=np.float16),
            "ready": _zeros(PROGRAMS),
            "sums": _zeros(PROGRAMS, 1024, dtype=np.float32),
            "count": PROGRAMS,
        },
        lambda sums, **_: sums == 32 * PROGRAMS,
    ),
    Trial(
        "every wave drains before a release",
        drain_before_release,
        lambda: {
            "rows": _zeros(PROGRAMS, 256),
            "arrived": _zeros(1),
            "copies": _zeros(PROGRAMS, 256),
            "count": PROGRAMS,
        },
        lambda copies, **_: copies == 1,
    ),
    Trial(
        "a volatile load reads memory each time",
        volatile_flags,
        lambda: {"flags": _zeros(PROGRAMS), "done": _zeros(PROGRAMS)},
        lambda done, **_: done == 1,
    ),
    Trial(
        "hints and vector widths survive",
        hinted_ticket,
        lambda: {"cursor": _zeros(1), "out": _zeros(PROGRAMS, 2048)},
        lambda out, **_: out == 1,
        keeps_width=True,
    ),
)

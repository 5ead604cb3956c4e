"""Selections, scans and queues."""

import numpy as np
import triton
import triton.language as tl

from .workload import Workload, flags, gives, listed, named, small


@triton.jit
def _radix_select(x, bins, arrived, out, n, rank, BLOCK: tl.constexpr):
    """The value of that rank among 16-bit keys, a byte a round, with a grid barrier after each."""
    pid, digits, prefix = tl.program_id(0), tl.arange(0, 256), 0
    for turn in range(2):
        shift = 8 - 8 * turn
        for start in range(pid * n, (pid + 1) * n, BLOCK):
            keys = tl.load(x + start + tl.arange(0, BLOCK))
            matches = keys >> (shift + 8) == prefix
            tl.atomic_add(bins + turn * 256 + (keys >> shift & 255), 1, mask=matches, sem="relaxed")
        tl.debug_barrier()
        tl.atomic_add(arrived + turn, 1, sem="release")
        while tl.atomic_cas(arrived + turn, -1, -1, sem="acquire") < tl.num_programs(0):
            pass
        counts = tl.load(bins + turn * 256 + digits)
        below = tl.cumsum(counts) <= rank
        prefix = prefix * 256 + tl.sum(below.to(tl.int32))
        rank -= tl.sum(tl.where(below, counts, 0))
    tl.store(out + pid, prefix)


@listed
def radix_select():
    x = np.random.default_rng(0).integers(0, 65536, 2 * 32768, np.int32)
    arguments = named(_radix_select, x, flags(512), flags(2), flags(2), 32768, 5000, 1024)
    return Workload(_radix_select, (2,), arguments, gives(out=np.sort(x)[5000]), awaited=("arrived",))


@triton.jit
def _look_back(x, tickets, states, out, BLOCK: tl.constexpr):
    """A state's low bits say what its high ones hold: 1 for a tile's sum, and 2 for the sum up to its end."""
    tile = tl.atomic_add(tickets, 1, sem="relaxed")
    at = tile * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + at)
    total, before, other = tl.sum(values), 0, tile - 1
    tl.atomic_xchg(states + tile, total * 4 + 1, sem="relaxed")
    while other >= 0:
        state = tl.atomic_cas(states + other, -1, -1, sem="relaxed")
        before += state >> 2
        other = tl.where(state & 3 == 2, -1, other - (state & 1))
    tl.atomic_xchg(states + tile, (before + total) * 4 + 2, sem="relaxed")
    tl.store(out + at, before + tl.cumsum(values))


@listed
def look_back_scan():
    x = small(np.int32, 6 * 4096)
    arguments = named(_look_back, x, flags(), flags(6), np.zeros_like(x), 4096)
    return Workload(_look_back, (6,), arguments, gives(out=x.cumsum()), loop_synchronises=True)


@triton.jit
def _softmax_queue(x, starts, tickets, out, rows, BLOCK: tl.constexpr):
    """Rows of unequal lengths, drawn from a queue."""
    lane = tl.arange(0, BLOCK)
    row = tl.atomic_add(tickets, 1, sem="relaxed")
    while row < rows:
        first, last = tl.multiple_of(tl.load(starts + row), 16), tl.multiple_of(tl.load(starts + row + 1), 16)
        acc = tl.zeros([BLOCK], tl.float32)
        for at in range(first, last, BLOCK):
            acc += tl.exp(tl.load(x + at + lane))
        scale = 1 / tl.sum(acc)
        for at in range(first, last, BLOCK):
            tl.store(out + at + lane, tl.exp(tl.load(x + at + lane)) * scale)
        row = tl.atomic_add(tickets, 1, sem="relaxed")


@listed
def ragged_softmax_queue():
    starts = np.cumsum([0, 3, 8, 2, 6, 4, 9], dtype=np.int32) * 1024
    x = small(np.float32, starts[-1])
    out = np.concatenate([row / row.sum() for row in np.split(np.exp(x), starts[1:-1])])
    arguments = named(_softmax_queue, x, starts, flags(), np.zeros_like(x), 6, 1024)
    return Workload(_softmax_queue, (2,), arguments, gives(1e-7, out=out))


@triton.jit
def _compact(x, count, out, n, BLOCK: tl.constexpr):
    """Keeps the positive values. Each tile claims its stretch of the output."""
    for start in range(tl.program_id(0) * BLOCK, n, tl.num_programs(0) * BLOCK):
        values = tl.load(x + start + tl.arange(0, BLOCK))
        kept = (values > 0).to(tl.int32)
        first = tl.atomic_add(count, tl.sum(kept), sem="relaxed")
        tl.store(out + first + tl.cumsum(kept) - 1, values, mask=values > 0)


@listed
def stream_compaction():
    x = small(np.int32, 16384)
    arguments = named(_compact, x, flags(), np.zeros_like(x), x.size, 1024)
    return Workload(_compact, (2,), arguments, lambda a: (np.sort(a["out"]) == np.sort(x.clip(0))).all())

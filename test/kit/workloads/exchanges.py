"""Kernels that move rows between experts or ranks. Programs stand for the ranks."""

import numpy as np
import triton
import triton.language as tl

from .workload import Workload, flags, gives, listed, named, small

WIDTH = 2048


@triton.jit
def _buffer(table, rank):
    return tl.multiple_of(tl.load(table + rank).to(tl.pointer_type(tl.float16)), 16)


@triton.jit
def _dispatch(x, experts, counts, inboxes, slots, sent, tokens, N: tl.constexpr):
    """Each token draws a slot in its expert's inbox."""
    col = tl.arange(0, N)
    for t in range(tl.program_id(0) * tokens, (tl.program_id(0) + 1) * tokens):
        expert = tl.load(experts + t)
        slot = tl.atomic_add(counts + expert, 1, sem="relaxed")
        tl.store(_buffer(inboxes, expert) + slot * N + col, tl.load(x + t * N + col))
        tl.store(slots + t, slot)
    tl.debug_barrier()
    tl.atomic_add(sent, 1, sem="release", scope="sys")


@listed
def moe_dispatch_by_slots():
    x, experts = small(np.float16, 64, WIDTH), np.random.default_rng(0).integers(0, 4, 64, np.int32)
    inboxes = [np.zeros_like(x) for _ in range(4)]
    arguments = named(_dispatch, x, experts, flags(4), inboxes, flags(64), flags(), 32, WIDTH)
    return Workload(
        _dispatch, (2,), arguments, lambda a: (np.array(a["inboxes"])[experts, a["slots"]] == x).all()
    )


@triton.jit
def _combine(outboxes, ready, experts, slots, weights, out, tokens, TOP: tl.constexpr, N: tl.constexpr):
    """Waits for every expert, and then sums each token's weighted rows."""
    col = tl.arange(0, N)
    tl.atomic_xchg(ready + tl.program_id(0), 1, sem="release", scope="sys")
    for rank in range(tl.num_programs(0)):
        while tl.atomic_cas(ready + rank, 1, 1, sem="acquire", scope="sys") != 1:
            pass
    for t in range(tl.program_id(0) * tokens, (tl.program_id(0) + 1) * tokens):
        acc = tl.zeros([N], tl.float32)
        for k in tl.static_range(TOP):
            row = _buffer(outboxes, tl.load(experts + t * TOP + k)) + tl.load(slots + t * TOP + k) * N
            acc += tl.load(row + col) * tl.load(weights + t * TOP + k)
        tl.store(out + t * N + col, acc)


@listed
def moe_combine():
    rows, weights, rng = small(np.float16, 2, 16, WIDTH), small(np.float32, 64, 2), np.random.default_rng(0)
    experts, slots = rng.integers(0, 2, (64, 2), np.int32), rng.integers(0, 16, (64, 2), np.int32)
    out = (rows[experts, slots] * weights[:, :, None]).sum(1).astype(np.float16)
    boxes = [each.copy() for each in rows]
    arguments = named(_combine, boxes, flags(2), experts, slots, weights, np.zeros_like(out), 32, 2, WIDTH)
    return Workload(_combine, (2,), arguments, gives(out=out), awaited=("ready",))


@triton.jit
def _meet(signals, RANKS: tl.constexpr, VOLATILE: tl.constexpr):
    tl.debug_barrier()
    tl.atomic_add(signals, 1, sem="release", scope="sys")
    if VOLATILE:
        while tl.load(signals, volatile=True, cache_modifier=".cv") < RANKS:
            pass
        tl.atomic_add(signals, 0, sem="acquire", scope="sys")
    else:
        while tl.atomic_cas(signals, -1, -1, sem="acquire", scope="sys") < RANKS:
            pass
    tl.debug_barrier()


@triton.jit
def _all_reduce(
    x, buffers, signals, out, n, TWO_SHOT: tl.constexpr, RANKS: tl.constexpr, BLOCK: tl.constexpr
):
    """In one shot each rank sums everything. In two, it sums its share and then fetches the others'."""
    rank, lane = tl.program_id(0), tl.arange(0, BLOCK)
    own, share = _buffer(buffers, rank), n // BLOCK // RANKS
    for i in range(share * RANKS):
        tl.store(own + i * BLOCK + lane, tl.load(x + rank * n + i * BLOCK + lane))
    _meet(signals, RANKS, TWO_SHOT)
    for i in range(share if TWO_SHOT else share * RANKS):
        at = (rank * share + i if TWO_SHOT else i) * BLOCK + lane
        acc = tl.zeros([BLOCK], tl.float32)
        for peer in tl.static_range(RANKS):
            acc += tl.load(_buffer(buffers, peer) + at)
        tl.store(own + at if TWO_SHOT else out + rank * n + at, acc)
    if TWO_SHOT:
        _meet(signals + 1, RANKS, TWO_SHOT)
        for i in range(share * RANKS):
            tl.store(
                out + rank * n + i * BLOCK + lane, tl.load(_buffer(buffers, i // share) + i * BLOCK + lane)
            )


def _reduce(two_shot):
    x = small(np.float16, 4, 16 * WIDTH)
    buffers = [np.zeros_like(row) for row in x]
    arguments = named(_all_reduce, x, buffers, flags(2), np.zeros_like(x), x.shape[1], two_shot, 4, WIDTH)
    return Workload(_all_reduce, (4,), arguments, gives(out=x.sum(0)), awaited=("signals",))


@listed
def all_reduce_one_shot():
    return _reduce(two_shot=False)


@listed
def all_reduce_two_shot():
    return _reduce(two_shot=True)


@triton.jit
def _chain(x, sums, progress, chunks, BLOCK: tl.constexpr):
    """Each rank adds its chunk to the one that the rank before it has passed on."""
    rank, lane = tl.program_id(0), tl.arange(0, BLOCK)
    for chunk in range(chunks):
        at = (rank * chunks + chunk) * BLOCK + lane
        acc = tl.load(x + at)
        if rank > 0:
            while tl.atomic_cas(progress + rank - 1, -1, -1, sem="acquire") <= chunk:
                pass
            acc += tl.load(sums + at - chunks * BLOCK)
        tl.store(sums + at, acc)
        tl.debug_barrier()
        tl.atomic_xchg(progress + rank, chunk + 1, sem="release")


@listed
def reduce_along_a_chain():
    x = small(np.float16, 3, 4 * 8192)
    arguments = named(_chain, x, np.zeros_like(x), flags(3), 4, 8192)
    return Workload(_chain, (3,), arguments, gives(sums=x.cumsum(0)), loop_synchronises=True)

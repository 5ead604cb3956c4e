"""Matrix products whose programs share tiles of the result."""

import numpy as np
import triton
import triton.language as tl

from .workload import Workload, flags, gives, listed, named, small

TILE, STEP = 64, 32


def _operands(rows, depth):
    """`b` is stored transposed, as weights are."""
    a, b = small(np.float16, rows, depth), small(np.float16, TILE, depth, seed=1)
    return a, b, a.astype(np.float32) @ b.astype(np.float32).T


@triton.jit
def _product(a, b, K, first, last, TILE: tl.constexpr, STEP: tl.constexpr):
    r, k = tl.arange(0, TILE), tl.arange(0, STEP)
    acc = tl.zeros([TILE, TILE], tl.float32)
    for s in range(first, last):
        left = tl.load(a + r[:, None] * K + s * STEP + k[None, :])
        right = tl.load(b + r[None, :] * K + s * STEP + k[:, None])
        acc = tl.dot(left, right, acc)
    return acc


@triton.jit
def _cells(TILE: tl.constexpr):
    return tl.arange(0, TILE)[:, None] * TILE + tl.arange(0, TILE)[None, :]


@triton.jit
def _split_k(a, b, c, partials, sync, K, HOW: tl.constexpr, TILE: tl.constexpr, STEP: tl.constexpr):
    split, splits = tl.program_id(0), tl.num_programs(0)
    steps = K // STEP // splits
    acc, at = _product(a, b, K, split * steps, (split + 1) * steps, TILE, STEP), _cells(TILE)
    if HOW == "lock":
        while tl.atomic_cas(sync, 0, 1) == 1:
            pass
        tl.store(c + at, tl.load(c + at) + acc)
        tl.debug_barrier()
        tl.atomic_xchg(sync, 0)
    elif HOW == "turns":
        while tl.atomic_cas(sync, split, split) != split:
            pass
        tl.store(c + at, tl.load(c + at) + acc)
        tl.debug_barrier()
        tl.atomic_add(sync, 1, sem="release")
    else:
        tl.store(partials + split * TILE * TILE + at, acc)
        tl.debug_barrier()
        if tl.atomic_add(sync, 1) == splits - 1:
            total = tl.zeros([TILE, TILE], tl.float32)
            for other in range(splits):
                total += tl.load(partials + other * TILE * TILE + at)
            tl.store(c + at, total)


def _split(how):
    a, b, c = _operands(TILE, 2048)
    partials = np.zeros((2, TILE, TILE), np.float32)
    arguments = named(_split_k, a, b, np.zeros_like(c), partials, flags(), 2048, how, TILE, STEP)
    return Workload(_split_k, (2,), arguments, gives(c=c))


@listed
def split_k_lock():
    return _split("lock")


@listed
def split_k_in_turns():
    return _split("turns")


@listed
def split_k_last_reduces():
    return _split("last")


@triton.jit
def _stream_k(
    a, b, c, partials, ready, K, share, STORES: tl.constexpr, TILE: tl.constexpr, STEP: tl.constexpr
):
    """A program has `share` steps in a row. The one that ends a tile adds the part of the one before it."""
    pid, steps, at = tl.program_id(0), K // STEP, _cells(TILE)
    start = pid * share
    while start < (pid + 1) * share:
        tile = start // steps
        end = tl.minimum((tile + 1) * steps, (pid + 1) * share)
        acc = _product(a + tile * TILE * K, b, K, start - tile * steps, end - tile * steps, TILE, STEP)
        if end < (tile + 1) * steps:
            if STORES:
                tl.store(partials + pid * TILE * TILE + at, acc, cache_modifier=".wt")
                tl.debug_barrier()
                tl.store(ready + pid, 1, cache_modifier=".wt")
            else:
                tl.store(partials + pid * TILE * TILE + at, acc)
                tl.debug_barrier()
                tl.atomic_xchg(ready + pid, 1)
        else:
            if start > tile * steps:
                if STORES:
                    while tl.load(ready + pid - 1, cache_modifier=".cv", volatile=True) != 1:
                        pass
                    acc += tl.load(partials + (pid - 1) * TILE * TILE + at, cache_modifier=".cv")
                else:
                    while tl.atomic_cas(ready + pid - 1, 1, 1) != 1:
                        pass
                    acc += tl.load(partials + (pid - 1) * TILE * TILE + at)
            tl.store(c + tile * TILE * TILE + at, acc)
        start = end


def _stream(stores):
    a, b, c = _operands(3 * TILE, 1024)
    partials = np.zeros((2, TILE, TILE), np.float32)
    arguments = named(_stream_k, a, b, np.zeros_like(c), partials, flags(2), 1024, 48, stores, TILE, STEP)
    return Workload(_stream_k, (2,), arguments, gives(c=c))


@listed
def stream_k_atomic_flags():
    return _stream(stores=False)


@listed
def stream_k_stored_flags():
    return _stream(stores=True)


@triton.jit
def _queue(a, b, c, tickets, tiles, K, TILE: tl.constexpr, STEP: tl.constexpr):
    tile = tl.atomic_add(tickets, 1, sem="relaxed")
    while tile < tiles:
        acc = _product(a + tile * TILE * K, b, K, 0, K // STEP, TILE, STEP)
        tl.store(c + tile * TILE * TILE + _cells(TILE), acc.to(tl.float16))
        tile = tl.atomic_add(tickets, 1, sem="relaxed")


@listed
def persistent_gemm_queue():
    a, b, c = _operands(3 * TILE, 512)
    arguments = named(_queue, a, b, np.zeros(c.shape, np.float16), flags(), 3, 512, TILE, STEP)
    return Workload(_queue, (2,), arguments, gives(c=c))


@triton.jit
def _scaled(a, b, c, scales, done, K, TILE: tl.constexpr, STEP: tl.constexpr):
    """Its stages take 32 KiB of LDS, so that one more byte halves its occupancy."""
    r, k = tl.arange(0, TILE), tl.arange(0, STEP)
    acc = tl.zeros([TILE, TILE], tl.float32)
    for s in range(K // STEP):
        left = tl.load(a + (tl.program_id(0) * TILE + r[:, None]) * K + s * STEP + k[None, :])
        right = tl.load(b + r[None, :] * K + s * STEP + k[:, None])
        acc += tl.dot(left, right) * tl.load(scales + s)
    out = tl.multiple_of(tl.load(c).to(tl.pointer_type(tl.float32)), 16)
    tl.store(out + tl.program_id(0) * TILE * TILE + _cells(TILE), acc)
    tl.debug_barrier()
    tl.atomic_add(done, 1, sem="release", scope="sys")


@listed
def block_scaled_gemm_to_peer():
    a, b, c = _operands(2 * TILE, 1024)
    arguments = named(_scaled, a, b, [np.zeros_like(c)], np.full(8, 2, np.float32), flags(), 1024, TILE, 128)
    return Workload(_scaled, (2,), arguments, gives(c=2 * c, done=2))


@triton.jit
def _gathered(source, a, b, c, ready, K, TILE: tl.constexpr, STEP: tl.constexpr):
    """Program 0 fetches the rows, and each of the others multiplies its own when they have come."""
    pid = tl.program_id(0)
    if pid == 0:
        for tile in range(tl.num_programs(0) - 1):
            for start in range(tile * TILE * K, (tile + 1) * TILE * K, 8192):
                tl.store(a + start + tl.arange(0, 8192), tl.load(source + start + tl.arange(0, 8192)))
            tl.debug_barrier()
            tl.atomic_xchg(ready + tile, 1, sem="release")
    else:
        while tl.atomic_cas(ready + pid - 1, 1, 1, sem="acquire") != 1:
            pass
        acc = _product(a + (pid - 1) * TILE * K, b, K, 0, K // STEP, TILE, STEP)
        tl.store(c + (pid - 1) * TILE * TILE + _cells(TILE), acc)


@listed
def all_gather_then_gemm():
    a, b, c = _operands(2 * TILE, 1024)
    arguments = named(_gathered, a, np.zeros_like(a), b, np.zeros_like(c), flags(2), 1024, TILE, STEP)
    return Workload(_gathered, (3,), arguments, gives(c=c))

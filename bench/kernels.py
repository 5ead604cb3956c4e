"""The loops whose cost is measured. `WAY` picks how the same wait is spelled."""

import triton
import triton.language as tl


@triton.jit
def _vector_poll(counter):
    return tl.max(tl.atomic_add(counter + tl.zeros([128], tl.int32), 0), axis=0)


@triton.jit
def _wait(counter, n, WAY: tl.constexpr):
    if WAY == "read, then loop":
        seen = tl.atomic_add(counter, 0)
        while seen < n:
            seen = tl.atomic_add(counter, 0)
    elif WAY == "vector workaround":
        seen = _vector_poll(counter)
        while seen < n:
            seen = _vector_poll(counter)
    elif WAY == "volatile load":
        while tl.load(counter, volatile=True) < n:
            pass
    elif WAY == "tl.atomic_poll":
        # Only Triton 3.9 has it, and older ones look up every `tl.name` even in a branch not taken.
        getattr(tl, "atomic_poll")(counter, n)  # noqa: B009
    else:
        while tl.atomic_add(counter, 0, sem=WAY) < n:
            pass


@triton.jit
def wait(counter, out, n, WAY: tl.constexpr):
    tl.atomic_add(counter, 1, sem="release")
    _wait(counter, n, WAY)
    tl.store(out + tl.program_id(0), 1)


@triton.jit
def take_lock(counter, out, n):
    while tl.atomic_cas(counter, 0, 1) == 1:
        pass
    tl.store(out, tl.load(out) + n)
    tl.atomic_xchg(counter, 0)


@triton.jit
def scalar_queue(counter, out, n):
    item = tl.atomic_add(counter, 1)
    while item < n:
        tl.store(out + item, item * item)
        item = tl.atomic_add(counter, 1)


@triton.jit
def tile_queue(counter, out, n):
    item = tl.atomic_add(counter, 1, sem="relaxed")
    while item < n:
        tile = out + item * 1024 + tl.arange(0, 1024)
        tl.store(tile, tl.load(tile) * 3)
        item = tl.atomic_add(counter, 1, sem="relaxed")


@triton.jit
def reducing_queue(counter, out, n):
    item = tl.atomic_add(counter, 1)
    while item < n:
        tl.store(out + item, tl.sum(tl.load(out + n + item * 1024 + tl.arange(0, 1024))))
        item = tl.atomic_add(counter, 1)


@triton.jit
def reducing_loop(counter, out, n):
    """The reduction alone. Triton 3.9 has a cheaper one, which is nothing to do with synchronising."""
    for item in range(tl.program_id(0), n, tl.num_programs(0)):
        tl.store(out + item, tl.sum(tl.load(out + n + item * 1024 + tl.arange(0, 1024))))


@triton.jit
def work_while_waiting(counter, out, n):
    tile = out + tl.program_id(0) * 256 + tl.arange(0, 256)
    while tl.atomic_add(counter, 0, sem="acquire") < n:
        tl.store(tile, tl.load(tile) + 1)


@triton.jit
def tickets(counter, out, n):
    for i in range(tl.program_id(0), n, tl.num_programs(0)):
        tl.store(out + tl.atomic_add(counter, 1) * 256 + tl.arange(0, 256), i)


@triton.jit
def grid_barriers(counters, out, rounds, WAY: tl.constexpr, TILE: tl.constexpr):
    """With TILE, all warps have work between the barriers. Without it, one wave can run the whole loop."""
    for r in range(rounds):
        if TILE:
            tl.store(out + (1 + tl.program_id(0)) * 256 + tl.arange(0, 256), r)
        tl.atomic_add(counters + r, 1, sem="release")
        _wait(counters + r, tl.num_programs(0), WAY)
    tl.store(out + tl.program_id(0), tl.atomic_add(counters + rounds - 1, 0))


@triton.jit
def contended_lock(counters, out, rounds):
    """The explicit barrier makes this correct on stock too."""
    tile = out + tl.arange(0, 256)
    for _ in range(rounds):
        while tl.atomic_cas(counters, 0, 1) == 1:
            pass
        tl.store(tile, tl.load(tile) + 1)
        tl.debug_barrier()
        tl.atomic_xchg(counters, 0)

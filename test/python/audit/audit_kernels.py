"""Kernels that a rule must report, and look-alikes that it must not."""

import numpy as np
import support
import triton
import triton.language as tl


@triton.jit
def one_of_two_volatiles(p, q, n, BLOCK: tl.constexpr):
    kept = tl.load(p, volatile=True, cache_modifier=".cv")
    lost = tl.load(p + 1, volatile=True)
    tl.store(q, kept + lost)


@triton.jit
def two_volatiles_on_one_line(p, q, n, BLOCK: tl.constexpr):
    tl.store(q, tl.load(p, volatile=True, cache_modifier=".cv") + tl.load(p + 1, volatile=True))


@triton.jit
def _peek(pointer, CACHE: tl.constexpr):
    return tl.load(pointer, volatile=True, cache_modifier=CACHE)


@triton.jit
def one_of_two_calls(p, q, n, BLOCK: tl.constexpr):
    kept = _peek(p, ".cv")
    lost = _peek(p + 1, "")
    tl.store(q, kept + lost)


@triton.jit
def unused_volatile(p, q, n, BLOCK: tl.constexpr):
    tl.store(q, tl.load(p, volatile=True, cache_modifier=".cv"))
    tl.load(p + 1, volatile=True)


@triton.jit
def volatile_in_dead_code(p, q, n, BLOCK: tl.constexpr):
    if (n & 1) > 1:
        tl.store(q + 1, tl.load(p, volatile=True, cache_modifier=".cv"))
    tl.store(q, tl.load(p + 1))


@triton.jit
def volatiles_that_llvm_merges(p, q, n, BLOCK: tl.constexpr):
    if n > 0:
        value = tl.load(p, volatile=True, cache_modifier=".cv")
        tl.store(q + 1, value * n)
    else:
        value = tl.load(p, volatile=True, cache_modifier=".cv")
    tl.store(q, value)


@triton.jit
def condition_never_updated(p, q, n, BLOCK: tl.constexpr):
    i = 0
    while i < n:
        tl.atomic_add(q, 1, sem="relaxed")


@triton.jit
def plain_wait_with_barrier(p, q, n, BLOCK: tl.constexpr):
    spins = 0
    while tl.load(p) < n:
        tl.debug_barrier()
        spins += 1
    tl.store(q, spins)


@triton.jit
def plain_wait_on_a_tensor(p, q, n, BLOCK: tl.constexpr):
    while tl.min(tl.load(p + tl.arange(0, BLOCK))) < n:
        pass


@triton.jit
def plain_wait_with_unused_value(p, q, n, BLOCK: tl.constexpr):
    flag = tl.load(p)
    while flag == 0:
        flag = tl.load(p)
    tl.store(q, n)


@triton.jit
def volatile_wait_under_a_branch(p, q, n, BLOCK: tl.constexpr):
    if n > 0:
        while tl.min(tl.load(p + tl.arange(0, BLOCK), volatile=True)) < n:
            pass
    tl.store(q, n)


@triton.jit
def unused_search(p, q, n, BLOCK: tl.constexpr):
    i = 0
    while tl.load(p + i) < n:
        i += 1
    tl.store(q, n)


@triton.jit
def pointer_chase(p, q, n, BLOCK: tl.constexpr):
    node = tl.load(p)
    while node >= 0:
        node = tl.load(p + node)
    tl.store(q, node)


@triton.jit
def counts_down_in_memory(p, q, n, BLOCK: tl.constexpr):
    while tl.load(p) > 0:
        tl.debug_barrier()
        tl.store(p, tl.load(p) - 1)
        tl.debug_barrier()


@triton.jit
def two_trips(p, q, n, BLOCK: tl.constexpr):
    for i in tl.range(0, 2):
        tl.store(q + i, tl.sum(tl.load(p + i * n + tl.arange(0, BLOCK))))
        tl.debug_barrier()


@triton.jit
def steered_by_reductions(p, q, n, BLOCK: tl.constexpr):
    lane = tl.arange(0, BLOCK)
    row = tl.load(p + lane, mask=lane < n, other=0)
    for i in range(tl.max(row)):
        if tl.argmax(row + i * lane, 0) > n:
            tl.store(q + i, tl.sum(row * i))
        tl.debug_barrier()


@triton.jit
def masked_store_then_branch(p, q, n, BLOCK: tl.constexpr):
    for i in range(n):
        done = tl.load(p + i) > 0
        tl.store(q, i, mask=done)
        if not done:
            tl.store(q + 1, tl.sum(tl.load(p + tl.arange(0, BLOCK))))
            tl.debug_barrier()


@triton.jit
def asserts_and_prints(p, q, n, BLOCK: tl.constexpr):
    lane = tl.arange(0, BLOCK)
    for i in range(n):
        row = tl.load(p + i * BLOCK + lane)
        tl.store(q + lane, row)
        tl.device_assert(row >= 0, "negative")
        tl.device_print("sum", tl.sum(row))


@triton.jit
def barrier_under_thread_id(p, q, n, BLOCK: tl.constexpr):
    thread = tl.inline_asm_elementwise("mov.u32 $0, %tid.x;", "=r", [], tl.int32, True, 1)
    if thread < 7:
        tl.debug_barrier()


@triton.jit
def histogram(p, q, n, BLOCK: tl.constexpr):
    lane = tl.arange(0, BLOCK)
    tl.store(p + lane, lane)
    tl.atomic_add(q + lane % n, 1)


@triton.jit
def scatter_add(p, q, n, BLOCK: tl.constexpr):
    """On gfx942 this becomes a loop that serves one address a trip."""
    lane = tl.arange(0, BLOCK)
    index = tl.load(p + lane).to(tl.int64)
    tl.atomic_add(q.to(tl.pointer_type(tl.float32)) + index, 1.0, mask=lane < n, sem="relaxed")


@triton.jit
def scalar_store_then_release(p, q, n, BLOCK: tl.constexpr):
    tl.store(p, n)
    tl.atomic_add(q, 1, sem="release")


@triton.jit
def tile_then_release(p, q, n, BLOCK: tl.constexpr):
    tl.store(p + tl.arange(0, BLOCK), n)
    tl.atomic_add(q, 1, sem="release")


@triton.jit
def sums_then_release(p, q, n, BLOCK: tl.constexpr):
    tl.atomic_add(p + tl.arange(0, BLOCK), n, sem="relaxed")
    tl.atomic_add(q, 1, sem="release")


@triton.jit(noinline=True)
def _unlock(lock):
    tl.atomic_xchg(lock, 0)


@triton.jit
def release_in_callee(p, q, n, BLOCK: tl.constexpr):
    tl.store(p + tl.arange(0, BLOCK), n)
    _unlock(q)


@triton.jit
def ping_pong_matmul(p, q, n, BLOCK: tl.constexpr):
    a, b = p.to(tl.pointer_type(tl.float16)), q.to(tl.pointer_type(tl.float16))
    side, depth = tl.arange(0, BLOCK), tl.arange(0, 64)
    left = a + side[:, None] * 1024 + depth[None, :]
    right = b + depth[:, None] + side[None, :] * 1024
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for _ in range(n):
        total = tl.dot(tl.load(left), tl.load(right), total)
        left += 64
        right += 64
    tl.store(a + side[:, None] * 1024 + side[None, :], total.to(tl.float16))


@triton.jit
def odd_constants(p, q, n, BLOCK: tl.constexpr):
    """Triton 3.9 spells these in a way that LLVM 22 does not know."""
    row = tl.load(p + tl.arange(0, BLOCK)).to(tl.float32)
    tl.store(q, tl.max(tl.where(row > 0.1, row, float("-inf"))).to(tl.int32))


def build(kernel, arch="gfx90a", BLOCK=256, **options):
    arguments = {"p": np.zeros(1, np.int32), "q": np.zeros(1, np.int32), "n": 7, "BLOCK": BLOCK}
    return support.compile_kernel(
        kernel, {name: arguments[name] for name in kernel.arg_names}, arch, **options
    )

"""Kernels that every Triton from 3.0 on compiles, each with a fault that some of them give it."""

import triton
import triton.language as tl


@triton.jit
def lock(p, h, n):
    held = tl.atomic_cas(p, 0, 1)
    while held == 1:
        held = tl.atomic_cas(p, 0, 1)
    tl.store(h + tl.arange(0, 256), 1.0)
    tl.debug_barrier()
    tl.atomic_xchg(p, 0)


@triton.jit
def relay(p, h, n):
    seen = tl.load(p + n, volatile=True)
    while seen == 0:
        seen = tl.load(p + n, volatile=True)
    tl.atomic_xchg(p, seen, sem="relaxed")


@triton.jit
def pair(p, h, n):
    col = tl.arange(0, 1024)
    tl.atomic_add(h + col, tl.load(h + 1024 + col), mask=col < n, sem="relaxed")


@triton.jit
def tickets(p, h, n):
    old = tl.atomic_add(p + tl.arange(0, 1), 1, sem="relaxed")
    tl.store(p + 256 + tl.arange(0, 256), tl.sum(old))


@triton.jit(debug=True)
def harmless(p, h, n):
    col = tl.arange(0, 256)
    tl.device_assert(col + n > 0, "positive")
    total = 0.0
    for row in range(n):
        total += tl.sum(tl.load(h + row * 256 + col, mask=col < n, other=0.0).to(tl.float32))
    tl.atomic_add(p, total.to(tl.int32))

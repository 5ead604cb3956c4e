"""Kernels around Inductor's synchronising device functions, called as its code generator calls them."""

import triton
import triton.language as tl

from .loader import inductor

x_grid_barrier = inductor("x_grid_barrier")
lookback = inductor("exclusive_scan_decoupled_lookback")
lookback_64 = inductor("exclusive_scan_decoupled_lookback_64")


@triton.jit
def cooperative_sum(values, partials, semaphore, out, SPLIT: tl.constexpr, BLOCK: tl.constexpr):
    """Every program gets the sum of all the values."""
    pid = tl.program_id(0)
    tl.store(partials + pid, tl.sum(tl.load(values + pid * BLOCK + tl.arange(0, BLOCK))))
    x_grid_barrier(semaphore)
    tl.store(out + pid, tl.sum(tl.load(partials + tl.arange(0, SPLIT))))


@triton.jit
def _add(a, b):
    return a + b


@triton.jit
def split_cumsum(values, scratch, out, BLOCK: tl.constexpr):
    """The running sum of 32-bit or 64-bit values, in one pass."""
    pid = tl.program_id(0)
    offsets = pid * BLOCK + tl.arange(0, BLOCK)
    block = tl.load(values + offsets)
    if block.dtype.primitive_bitwidth == 64:
        before = lookback_64(scratch, tl.sum(block), pid, _add)
    else:
        before = lookback(scratch, tl.sum(block), pid, _add, tl.uint32, tl.uint64)
    tl.store(out + offsets, before + tl.cumsum(block, 0))

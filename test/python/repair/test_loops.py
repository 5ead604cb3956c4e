"""Loops that the host breaks although they hold no scalar atomic and no volatile load."""

import numpy as np
import pytest
import triton
import triton.language as tl
from auditing import irreducible_loops
from repair_support import TRITON, outcomes, repairs, zeros
from support import compile_kernel, environment, stock


@triton.jit
def probe(x, n, WHAT: tl.constexpr):
    lane = tl.arange(0, 1024)
    if WHAT == "reduction":
        return tl.load(x + lane) * 0 + tl.max(tl.load(x + lane))
    elif WHAT == "scan":
        return tl.cumsum(tl.load(x + lane), 0)
    elif WHAT == "masked load":
        return tl.load(x + lane, mask=lane < n, other=0)
    else:
        tile = tl.reshape(tl.load(x + lane, mask=lane < n, other=0), (32, 32))
        return tl.reshape(tl.trans(tile), (1024,))


@triton.jit
def count_down(x, out, n, WHAT: tl.constexpr):
    lane = tl.arange(0, 1024)
    steps = 0
    seen = probe(x, n, WHAT)
    while tl.max(seen) > 0:
        tl.store(x + lane, tl.maximum(tl.load(x + lane) - 1, 0))
        tl.debug_barrier()
        steps += 1
        seen = probe(x, n, WHAT)
    tl.store(out, steps + tl.sum(seen))


@pytest.mark.parametrize("what", ["reduction", "scan", "masked load", "layout change"])
def test_repeated_code_leaves_the_loop_whole(what):
    def arguments():
        return {"x": np.arange(1024, dtype=np.int32) % 4, "out": zeros(), "n": 1000, "WHAT": what}

    def check(a):
        assert a["out"][0] == 3 and not a["x"].any()

    with environment(AMDGCN_USE_BUFFER_OPS="0"):
        assert irreducible_loops(compile_kernel(count_down, arguments()).asm["llir"]) == []
        assert outcomes(count_down, arguments, check, (1,), schedules=8) == {"ok"}
        if {"reduction": (3, 2), "masked load": (3, 4)}.get(what, (3, 8)) <= TRITON < (3, 8):
            with stock():
                assert irreducible_loops(compile_kernel(count_down, arguments()).asm["llir"]) != []


@triton.jit
def look_ahead(x, out, start, stop):
    """The block before the loop ends, like its latch, with a reduction and the addition of one."""
    lane = tl.arange(0, 256)
    top = tl.max(tl.load(x + start * 256 + lane))
    for row in range(start + 1, stop):
        tl.store(out + row, top)
        top = tl.max(tl.load(x + row * 256 + lane))
    tl.store(out, top)


def test_a_counted_loop_can_be_broken_too():
    def arguments():
        return {"x": np.arange(6 * 256, dtype=np.int32), "out": zeros(6), "start": 2, "stop": 6}

    def check(a):
        assert a["out"].tolist() == [1535, 0, 0, 767, 1023, 1279]

    assert irreducible_loops(compile_kernel(look_ahead, arguments()).asm["llir"]) == []
    assert outcomes(look_ahead, arguments, check, (1,), schedules=4) == {"ok"}
    if (3, 2) <= TRITON < (3, 8):
        with stock():
            assert irreducible_loops(compile_kernel(look_ahead, arguments()).asm["llir"]) != []


@triton.jit
def bisect(sorted_values, keys, out, n):
    lane = tl.arange(0, 256)
    key = tl.load(keys + lane, mask=lane < n, other=0)
    low = tl.zeros([256], tl.int32)
    step = 128
    while step > 0:
        inside = low + step < n
        low += tl.where(inside & (tl.load(sorted_values + low + step, mask=inside) <= key), step, 0)
        step //= 2
    tl.store(out + lane, low, mask=lane < n)


@pytest.mark.parametrize("buffer_ops", ["0", "1"])
def test_a_loop_that_merging_leaves_alone_compiles_as_stock(buffer_ops):
    arguments = {"sorted_values": zeros(), "keys": zeros(), "out": zeros(), "n": 100}
    with environment(AMDGCN_USE_BUFFER_OPS=buffer_ops):
        compiled = compile_kernel(bisect, arguments)
        with stock():
            assert compiled.asm["amdgcn"] == compile_kernel(bisect, arguments).asm["amdgcn"]
    # A masked load branches, unless it is a buffer load. The marker that it then gets leaves no trace.
    branches = "buffer_load" not in compiled.asm["ttgir"]
    assert repairs(compiled) == ["separate-loop-blocks"] * branches

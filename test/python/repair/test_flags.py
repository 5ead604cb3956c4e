"""Flags that are stored, polled by volatile or plain loads, or raised by a kernel that only produces."""

import numpy as np
import pytest
import triton
import triton.language as tl
from repair_support import (
    in_loops,
    instructions,
    outcomes,
    repairs,
    right_only_once_repaired,
    zeros,
)
from support import ARCHS, compile_case, compile_kernel, environment, stock
from triton_hcu_fix._support.errors import RepairError


@triton.jit
def relay(data, flags, out, HOW: tl.constexpr):
    """The consumer has the old data in its cache before it waits."""
    lane, few = tl.arange(0, 256), tl.arange(0, 4)
    if tl.program_id(0) == 0:
        while tl.atomic_add(out, 0, sem="acquire") == 0:
            pass
        tl.store(data + lane, lane + 1)
        tl.debug_barrier()
        if HOW == "several":
            tl.store(flags + few, 1)
        else:
            tl.store(flags, 1, mask=tl.program_id(1) == 0)
    else:
        before = tl.load(data + lane)
        tl.atomic_add(out, 1, sem="release")
        if HOW == "several":
            while tl.min(tl.load(flags + few, volatile=True)) == 0:
                pass
        else:
            while tl.load(flags, volatile=True) == 0:
                pass
        tl.store(out + 1 + lane, tl.load(data + lane) - before)


@pytest.mark.parametrize(
    ("how", "dtype", "arch"),
    [("one", np.int32, ARCHS[0]), ("one", np.int8, ARCHS[-1]), ("several", np.int32, ARCHS[-1])],
)
def test_a_stored_flag_publishes_and_a_volatile_poll_acquires(how, dtype, arch, profile):
    def check(a):
        assert (a["out"][1:] == np.arange(1, 257)).all()

    arguments = lambda: {"data": zeros(256), "flags": zeros(4, dtype), "out": zeros(257), "HOW": how}  # noqa: E731
    right_only_once_repaired(relay, arguments, check, (2,), arch)
    assert {"publish-flags", "acquire-polls"} <= set(repairs(compile_kernel(relay, arguments(), arch)))


@triton.jit
def swap_tiles(data, flags, out, HOW: tl.constexpr):
    me, lane, few = tl.program_id(0), tl.arange(0, 128), tl.arange(0, 4)
    if HOW == "atomic data":
        tl.atomic_add(data + me * 128, 1, sem="relaxed")
    else:
        tl.store(data + me * 128 + lane, lane + 1)
    tl.debug_barrier()
    if HOW == "one lane":
        tl.store(flags + me * 4 + lane, 1, mask=lane == 0)
    elif HOW == "row":
        tl.store(flags + me * 4 + few, few + 1)
    else:
        tl.store(flags + me * 4, 1)
    while tl.load(flags + (1 - me) * 4, volatile=True) == 0:
        pass
    tl.store(out + me * 128 + lane, tl.load(data + (1 - me) * 128 + lane))


@pytest.mark.parametrize("how", ["one lane", "row", "atomic data"])
def test_other_forms_of_flags_and_data(how):
    def check(a):
        assert (a["out"] == np.roll(a["data"], 128)).all() and a["out"][0] == a["out"][128] == 1

    arguments = lambda: {"data": zeros(256), "flags": zeros(8), "out": zeros(256), "HOW": how}  # noqa: E731
    right_only_once_repaired(swap_tiles, arguments, check, (2,), ARCHS[-1], num_warps=2)
    assert "publish-flags" in repairs(compile_kernel(swap_tiles, arguments(), ARCHS[-1], num_warps=2))


def test_the_acquire_stands_outside_the_wait():
    compiled = compile_kernel(relay, {"data": zeros(), "flags": zeros(), "out": zeros(), "HOW": "one"})
    assert instructions(compiled, "buffer_(wb)?inv") and not in_loops(compiled, "buffer_(wb)?inv|barrier")


@pytest.mark.one_triton
def test_a_kernel_that_only_produces_gets_its_release_and_nothing_else():
    def after_write_back(compiled):
        lines = instructions(compiled)
        return lines[lines.index("buffer_wbl2 sc1") + 1]

    compiled = compile_case("producer_default_order", "gfx942")
    assert "vmcnt(0)" in after_write_back(compiled)
    assert set(repairs(compiled)) == {"order-atomics", "await-write-backs"}
    with stock():
        assert "vmcnt(0)" not in after_write_back(compile_case("producer_default_order", "gfx942"))


@triton.jit
def peek(flag):
    return tl.load(flag)


@triton.jit
def wait_plainly(data, flag, out, HOW: tl.constexpr):
    lane = tl.arange(0, 256)
    if tl.program_id(0) == 1:
        tl.store(data + lane, lane + 1)
        tl.debug_barrier()
        tl.atomic_xchg(flag, 1)
    else:
        if HOW == "direct":
            while tl.load(flag) != 1:
                pass
        elif HOW == "carried":
            seen = 0
            while seen != 1:
                seen = peek(flag)
        elif HOW == "tensor":
            while tl.max(tl.load(flag + tl.arange(0, 2))) == 0:
                pass
        else:
            tries = 0
            while (tl.load(flag) != 1) & (tries < 1_000_000):
                tries += 1
        tl.store(out + lane, tl.load(data + lane))


@pytest.mark.parametrize("how", ["direct", "carried", "tensor", "bounded"])
def test_a_wait_on_a_plain_load_is_compiled_as_a_volatile_one_with_a_warning(how):
    def check(a):
        assert (a["out"] == np.arange(1, 257)).all()

    arguments = lambda: {"data": zeros(256), "flag": zeros(2), "out": zeros(256), "HOW": how}  # noqa: E731
    with environment(TRITON_HCU_FIX="1"):
        with pytest.warns(RuntimeWarning, match=r"test_flags\.py:\d+: this loop waits on a plain load"):
            assert "pin-plain-waits" in repairs(compile_kernel(wait_plainly, arguments()))
        right_only_once_repaired(wait_plainly, arguments, check, (2,))
    with pytest.raises(RepairError, match="waits on a plain load"):
        compile_kernel(wait_plainly, arguments())


@triton.jit
def no_wait(cell, x, out, HOW: tl.constexpr):
    i = 0
    if HOW == "bound":
        while i < tl.load(cell):
            i += 1
    elif HOW == "search":
        while tl.load(x + i) != 0:
            i += 1
    elif HOW == "own writes":
        while tl.load(cell) > 0:
            tl.store(cell, tl.load(cell) - 1)
    else:
        while (i < 3) & (tl.load(cell) != 0):
            tl.store(out + i, tl.load(x + i))
            i += 1
    tl.store(out, i)


@pytest.mark.parametrize("how", ["bound", "search", "own writes", "switch"])
def test_other_loops_on_plain_loads_are_no_waits(how):
    compiled = compile_kernel(no_wait, {"cell": zeros(), "x": zeros(), "out": zeros(), "HOW": how})
    assert set(repairs(compiled)) <= {"separate-loop-blocks"} and not compiled.metadata.hcu_fix["warnings"]


@triton.jit
def extremes(top, bottom, x, N: tl.constexpr):
    at = tl.arange(0, N) if N > 1 else 0
    tl.atomic_max(top + at, tl.load(x + at))
    tl.atomic_min(bottom + at, tl.load(x + at))


@pytest.mark.parametrize(("count", "dtype"), [(1, np.float32), (64, np.float64)])
def test_negative_zero_is_above_every_negative_number(count, dtype):
    def arguments():
        cells = {name: np.full(count, -3, dtype) for name in ("top", "bottom")}
        return {**cells, "x": np.full(count, -0.0, dtype), "N": count}

    def check(a):
        assert (a["top"] == 0).all() and (a["bottom"] == -3).all()

    assert outcomes(extremes, arguments, check, (1,), schedules=1) == {"ok"}
    with stock():
        is_wrong = outcomes(extremes, arguments, check, (1,), schedules=1) == {"wrong"}
    assert is_wrong == ("order-signed-zeros" in repairs(compile_kernel(extremes, arguments())))

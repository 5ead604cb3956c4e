"""Atomics on tensors, above all those so small that several threads hold each element."""

import itertools

import numpy as np
import pytest
import triton
import triton.language as tl
from repair_support import TRITON, outcomes, zeros
from support import ARCHS, compile_kernel, stock
from triton_hcu_fix import sim


@triton.jit
def swap_tile(cells, seen):
    lane = tl.arange(0, 256)
    tl.store(seen + lane, tl.atomic_cas(cells + lane, tl.full([256], 2.0, tl.float32), lane * 0.5))


@pytest.mark.parametrize("arch", ARCHS)
def test_tensor_cas_takes_floats(arch):
    start = np.arange(256, dtype=np.float32) % 3

    def check(a):
        assert (a["seen"] == start).all()
        assert (a["cells"] == np.where(start == 2, np.arange(256) * 0.5, start)).all()

    arguments = lambda: {"cells": start.copy(), "seen": zeros(256, np.float32)}  # noqa: E731
    assert outcomes(swap_tile, arguments, check, (1,), arch, 2) == {"ok"}


@triton.jit
def poll_small_tensor(flags, out, CAS: tl.constexpr):
    pid, slot = tl.program_id(0), tl.arange(0, 4)
    none = tl.zeros([4], tl.int32)
    tl.atomic_xchg(flags + pid, 1)
    up = 0
    while up < 4:
        up = tl.sum(tl.atomic_cas(flags + slot, none, none) if CAS else tl.atomic_add(flags + slot, 0))
    tl.store(out + pid * 256 + tl.arange(0, 256), up)


@pytest.mark.parametrize("cas", [False, True])
def test_every_copy_of_a_small_tensor_gets_an_atomics_result(cas):
    def run(**options):
        arguments = lambda: {"flags": zeros(4), "out": zeros(1024), "CAS": cas}  # noqa: E731
        return outcomes(poll_small_tensor, arguments, check, (4,), "gfx942", **options)

    def check(a):
        assert (a["out"] == 4).all()

    assert run() == {"ok"}
    if TRITON == (3, 6):
        with stock():
            assert run(schedules=1) == {"deadlock"}


@triton.jit
def multiply_cells(cells, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    at = cells + tl.arange(0, ROWS)[:, None] * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    done = tl.zeros([ROWS, COLUMNS], tl.int32)
    left = 1
    while left > 0:
        seen = tl.load(at)
        old = tl.atomic_cas(at, seen, tl.where(done == 1, seen, seen * 2))
        done |= (old == seen).to(tl.int32)
        left = ROWS * COLUMNS - tl.sum(done)


@pytest.mark.parametrize(
    ("rows", "columns", "dtype"), [(1, 1, "int32"), (4, 8, "int64"), (1, 128, "float32"), (64, 2, "float16")]
)
def test_a_cas_runs_once_for_each_element(rows, columns, dtype):
    def run(**options):
        return outcomes(multiply_cells, arguments, check, (3,), **options)

    def arguments():
        return {"cells": np.ones(rows * columns, dtype), "ROWS": rows, "COLUMNS": columns}

    def check(a):
        assert (a["cells"] == 8).all()

    assert run() == {"ok"}
    if TRITON == (3, 6) and dtype == "int32":
        with stock():
            assert run(schedules=4) != {"ok"}


@triton.jit
def raise_flags(flags):
    tl.atomic_xchg(flags + tl.arange(0, 256), 1, sem="release")


def test_an_exchange_compiles_where_buffer_atomics_are_on():
    def check(a):
        assert a["flags"].all()

    assert outcomes(raise_flags, lambda: {"flags": zeros(256)}, check, (1,), "gfx942", 1) == {"ok"}
    if TRITON == (3, 6):
        with stock(), pytest.raises(RuntimeError):
            compile_kernel(raise_flags, {"flags": zeros(256)}, "gfx942")


@triton.jit
def use_some_results(cells, out, rounds):
    slot = tl.arange(0, 256)
    total = tl.zeros((), cells.dtype.element_ty)
    for _ in range(rounds):
        total += tl.sum(tl.where(slot < 2, tl.atomic_add(cells + slot, 1, mask=slot < 2, sem="relaxed"), 0))
    tl.store(out, total)


@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_no_register_is_reused_while_an_unused_result_is_on_its_way(dtype):
    def arguments():
        return {"cells": np.array([3, 4], dtype), "out": zeros(1, dtype), "rounds": 3}

    def check(a):
        assert a["out"][0] == 7 + 9 + 11

    assert outcomes(use_some_results, arguments, check, (1,), "gfx942", 2, num_warps=1) == {"ok"}
    if TRITON == (3, 6):
        with stock(), pytest.raises(sim.FaultError):
            outcomes(use_some_results, arguments, check, (1,), "gfx942", 1, num_warps=1)


@triton.jit
def hand_over_by_tensor(data, flags, out, OP: tl.constexpr, SIZE: tl.constexpr, SCOPE: tl.constexpr):
    lane, cells = tl.arange(0, 256), flags + tl.arange(0, SIZE)
    none = tl.zeros([SIZE], flags.dtype.element_ty)
    if tl.program_id(0) == 0:
        tl.store(data + lane, lane + 1)
        if OP == "cas":
            tl.atomic_cas(cells, none, none + 1, sem="release", scope=SCOPE)
        elif OP == "max":
            tl.atomic_max(cells, none + 1, sem="release", scope=SCOPE)
        else:
            tl.atomic_add(cells, none + 1, sem="release", scope=SCOPE)
    else:
        waiting = True
        while waiting:
            if OP == "cas":
                seen = tl.atomic_cas(cells, none, none, sem="acquire", scope=SCOPE)
            elif OP == "max":
                seen = tl.atomic_max(cells, none, sem="acquire", scope=SCOPE)
            else:
                seen = tl.atomic_add(cells, none, sem="acquire", scope=SCOPE)
            waiting = tl.min(seen.to(tl.int32)) == 0
        tl.store(out + lane, tl.load(data + 255 - lane))


def handed_over(op, dtype, size, scope, arch, **options):
    def arguments():
        arrays = {"data": zeros(256), "flags": zeros(size, dtype), "out": zeros(256)}
        return arrays | {"OP": op, "SIZE": size, "SCOPE": scope}

    def check(a):
        assert (a["out"] == np.arange(256, 0, -1)).all()

    return outcomes(hand_over_by_tensor, arguments, check, (2,), arch, 2, races=True, **options)


HAND_OVERS = [
    pytest.param(*point, marks=[pytest.mark.full] * (point[2:] != (256, "gpu", "gfx942")))
    for kind in [("add", "int32"), ("cas", "int32"), ("max", "int64"), ("add", "float32"), ("add", "float16")]
    for point in itertools.product(kind[:1], kind[1:], [4, 256, 1024], ["gpu", "sys"], ARCHS)
]


@pytest.mark.parametrize(("op", "dtype", "size", "scope", "arch"), HAND_OVERS)
def test_a_tensor_atomic_releases_and_acquires(op, dtype, size, scope, arch):
    assert handed_over(op, dtype, size, scope, arch) == {"ok"}


@pytest.mark.one_triton
def test_stock_gives_a_buffer_atomic_the_wrong_fence():
    """One wave needs no barrier, and at the system's scope the host makes no buffer atomic."""
    with stock():
        assert handed_over("add", "int32", 64, "gpu", "gfx942", num_warps=1) == {"race"}
        assert handed_over("add", "int32", 64, "sys", "gfx942", num_warps=1) == {"ok"}

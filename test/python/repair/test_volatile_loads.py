import re

import numpy as np
import pytest
import triton
import triton.language as tl
from repair_support import (
    BYPASS,
    DOT_ARCHS,
    NEEDS_CV,
    TRITON,
    in_loops,
    instructions,
    outcomes,
    repairs,
    zeros,
)
from support import compile_kernel, environment, stock

LOADS = r"^(global|buffer|flat)_load"


def bypassing(loads, arch):
    return [load for load in loads if BYPASS[arch] in load]


@triton.jit
def watch(x, out, n, BLOCK: tl.constexpr, CACHE: tl.constexpr, VOLATILE: tl.constexpr, MASKED: tl.constexpr):
    lane = tl.arange(0, BLOCK)
    total = tl.zeros([BLOCK], x.dtype.element_ty)
    trips = 0
    while trips < n:
        if MASKED:
            total += tl.load(x + lane, lane < n * 16, other=7, cache_modifier=CACHE, volatile=VOLATILE)
        else:
            total += tl.load(x + lane, cache_modifier=CACHE, volatile=VOLATILE)
        trips += 1
    tl.store(out + lane, total)


def watch_arguments(dtype="int32", cache="", volatile=True, masked=False):
    block = 256 * 16 // np.dtype(dtype).itemsize
    x = (np.arange(block) % 11).astype(dtype)
    flags = {"CACHE": cache, "VOLATILE": volatile, "MASKED": masked}
    return {"x": x, "out": zeros(block, dtype), "n": 3, "BLOCK": block, **flags}


@pytest.mark.parametrize(
    ("arch", "buffer_ops", "options"),
    [
        ("gfx90a", "1", {"dtype": "int8"}),
        ("gfx942", "1", {"dtype": "float16", "masked": True}),
        ("gfx90a", "1", {"dtype": "float32", "masked": True, "cache": ".cg"}),
        ("gfx942", "1", {"dtype": "int64", "cache": ".ca"}),
        ("gfx90a", "0", {"masked": True}),
        ("gfx942", "0", {}),
        ("gfx90a", "1", {"cache": ".cv", "volatile": False}),
        ("gfx942", "1", {"cache": ".cv", "volatile": False, "masked": True}),
    ],
    ids=str,
)
@NEEDS_CV
def test_a_wide_load_stays_wide_bypasses_l1_and_stays_in_its_loop(arch, buffer_ops, options):
    def check(a):
        x = np.where(np.arange(a["BLOCK"]) < 48, a["x"], 7) if a["MASKED"] else a["x"]
        assert (a["out"] == 3 * x).all()

    with environment(AMDGCN_USE_BUFFER_OPS=buffer_ops):
        compiled = compile_kernel(watch, watch_arguments(**options), arch)
        assert outcomes(watch, lambda: watch_arguments(**options), check, (1,), arch, 1) == {"ok"}
    loads = instructions(compiled, LOADS)
    assert loads == bypassing(instructions(compiled, "^(global|flat)_load_dwordx4"), arch)
    assert in_loops(compiled, "(global|flat)_load")


def test_stock_loses_a_volatile_tensor_load():
    with stock(), environment(AMDGCN_USE_BUFFER_OPS="1"):
        assert "load volatile" not in compile_kernel(watch, watch_arguments()).asm["llir"]


@triton.jit
def read_thrice(x, out, BLOCK: tl.constexpr):
    at = x + tl.arange(0, BLOCK) if BLOCK > 1 else x
    tl.load(at, volatile=True)
    change = tl.load(at, volatile=True) - tl.load(at, volatile=True)
    tl.store(out + tl.arange(0, BLOCK), change)


@pytest.mark.parametrize("block", [1, 256])
def test_loads_are_neither_merged_nor_dropped(block):
    arguments = {"x": zeros(256), "out": zeros(256), "BLOCK": block}
    assert len(bypassing(instructions(compile_kernel(read_thrice, arguments), LOADS), "gfx90a")) == 3
    if TRITON < (3, 9):
        with stock():
            assert len(instructions(compile_kernel(read_thrice, arguments), LOADS)) < 3


@triton.jit
def two_layouts(x, rows, columns):
    side = tl.arange(0, 32)
    seen = tl.load(x + side, volatile=True)
    tl.store(rows + side[:, None] * 32 + side[None, :], seen[:, None])
    tl.store(columns + side[:, None] * 32 + side[None, :], seen[None, :])


def test_a_small_load_is_not_repeated_for_each_layout():
    def arguments():
        return {"x": np.arange(32, dtype=np.int32), "rows": zeros(1024), "columns": zeros(1024)}

    def check(a):
        assert (a["x"] == a["rows"].reshape(32, 32).T).all() and (
            a["columns"].reshape(32, 32) == a["x"]
        ).all()

    assert compile_kernel(two_layouts, arguments()).asm["ttgir"].count("tt.load") == 1
    assert outcomes(two_layouts, arguments, check, (1,), schedules=2) == {"ok"}


@triton.jit
def through_block_pointer(x, out, n):
    block = tl.make_block_ptr(x, (n,), (1,), (0,), (256,), (0,))
    view = tl.load(block, boundary_check=(0,), padding_option="zero", volatile=True)
    while tl.sum(view) < n:
        view = tl.load(block, boundary_check=(0,), padding_option="zero", volatile=True)
    tl.store(out + tl.arange(0, 256), view)


@pytest.mark.skipif(not hasattr(tl, "make_block_ptr") or TRITON >= (3, 9), reason="block pointers are gone")
def test_block_pointers():
    compiled = compile_kernel(through_block_pointer, {"x": zeros(256), "out": zeros(256), "n": 200})
    loads = instructions(compiled, LOADS)
    assert in_loops(compiled, "(global|flat)_load") and loads == bypassing(loads, "gfx90a")


@triton.jit
def multiply(a, b, c, steps):
    side = tl.arange(0, 32)
    tile = side[:, None] * 32 + side[None, :]
    total = tl.zeros([32, 32], tl.float32)
    for step in tl.range(steps, num_stages=3):
        total += tl.dot(tl.load(a + step * 1024 + tile, volatile=True), tl.load(b + step * 1024 + tile))
    tl.store(c + tile, total)


@pytest.mark.parametrize("arch", DOT_ARCHS)
def test_a_load_that_feeds_a_dot_is_not_pipelined(arch):
    operands = (np.arange(2 * 3 * 1024) % 5).astype(np.float16).reshape(2, 3, 32, 32)

    def arguments():
        return {"a": operands[0], "b": operands[1], "c": zeros((32, 32), np.float32), "steps": 3}

    def check(a):
        assert (a["c"] == (operands[0].astype(np.float32) @ operands[1]).sum(0)).all()

    compiled = compile_kernel(multiply, arguments(), arch)
    before_loop, rest = compiled.asm["ttgir"].split("scf.for")
    assert "tt.load" not in before_loop and rest.count("isVolatile = true") == 1
    assert bypassing(in_loops(compiled, "(global|flat)_load"), arch)
    assert outcomes(multiply, arguments, check, (1,), arch, 2) == {"ok"}
    with stock():
        ttgir = compile_kernel(multiply, arguments(), arch).asm["ttgir"]
    if TRITON < (3, 9):
        assert len(re.findall(r"tt\.load|buffer_load", ttgir)) > 2


@triton.jit
def peek(flag):
    return tl.load(flag, cache_modifier=".cv")


@triton.jit
def wait_on_cv(flag, payload, out):
    if tl.program_id(0) == 0:
        while peek(flag) == 0:
            pass
        tl.store(out, tl.atomic_add(payload, 0))
    else:
        tl.atomic_xchg(payload, 7)
        tl.atomic_xchg(flag, 1)


@NEEDS_CV
def test_a_wait_on_a_cv_load_is_not_deleted():
    def run(**options):
        arguments = lambda: {"flag": zeros(), "payload": zeros(), "out": zeros()}  # noqa: E731
        return outcomes(wait_on_cv, arguments, check, (2,), **options)

    def check(a):
        assert a["out"][0] == 7

    assert run() == {"ok"}
    if TRITON == (3, 6):
        with stock():
            assert "wrong" in run(until={"wrong"})


@triton.jit
def read_own_flag(flag, out, N: tl.constexpr):
    if tl.program_id(0) == 0:
        tl.store(flag, 1)
    cell = flag + tl.arange(0, N) if N else flag
    seen = tl.load(cell, cache_modifier=".cv", eviction_policy="evict_last")
    tl.store(out + tl.program_id(0) * 256 + tl.arange(0, 256), seen)


@NEEDS_CV
@pytest.mark.parametrize("size", [0, 1])
def test_waves_agree_on_a_cv_load_of_a_cell_that_the_kernel_stores(size):
    def arguments():
        return {"flag": zeros(), "out": zeros((8, 256)), "N": size}

    def check(a):
        assert (a["out"] == a["out"][:, :1]).all() and a["out"][0, 0] == 1

    assert outcomes(read_own_flag, arguments, check, (8,)) == {"ok"}
    with stock():
        assert "wrong" in outcomes(read_own_flag, arguments, check, (8,), until={"wrong"})


@pytest.mark.one_triton
def test_a_cv_load_with_an_eviction_policy_assembles_under_the_ppu_profile():
    with environment(TRITON_HCU_FIX_PROFILE="nvidia=ppu"):
        compiled = compile_kernel(read_own_flag, {"flag": zeros(), "out": zeros(), "N": 0}, "sm80")
    assert "ld.volatile" in compiled.asm["ptx"] and compiled.asm["cubin"]


@triton.jit
def scale_a_stream(x, scale, table):
    lane = tl.arange(0, 1024)
    out = tl.load(table).to(tl.pointer_type(tl.int32)) if table.dtype.element_ty == tl.int64 else table
    tile = tl.load(x + lane, cache_modifier=".cv")
    if scale is not None:
        tile *= tl.load(scale, cache_modifier=".cv")
    tl.atomic_add(out + lane, tile, sem="relaxed")


@NEEDS_CV
@pytest.mark.parametrize(("scale", "table"), [(zeros(), zeros()), (None, zeros(1, np.int64))])
def test_cv_loads_of_what_the_kernel_only_reads_stay_hints(scale, table):
    assert repairs(compile_kernel(scale_a_stream, {"x": zeros(), "scale": scale, "table": table})) == []


@triton.jit
def never_enabled(flag, out, n):
    lane = tl.arange(0, 64)
    if n > 1:
        tl.store(out + lane, tl.load(flag + lane, volatile=True))
    else:
        tl.store(out + 64 + lane, tl.load(flag + lane, mask=n > 1, other=7, volatile=True))


def test_a_volatile_load_whose_mask_is_always_false_draws_no_warning():
    compiled = compile_kernel(never_enabled, {"flag": zeros(), "out": zeros(), "n": 3})
    assert compiled.metadata.hcu_fix["warnings"] == []


@triton.jit
def never_reached(flag, other, out):
    pid = tl.program_id(0)
    total = 0
    while tl.atomic_add(flag + pid, 1) < 3:
        if pid != 0:
            tl.store(out + pid, total)
        else:
            total += 1
            if pid != 0:
                total += tl.load(other, volatile=True)
    tl.store(out, total)


def test_a_volatile_load_in_a_branch_that_llvm_removes_draws_no_warning():
    compiled = compile_kernel(never_reached, {"flag": zeros(), "other": zeros(), "out": zeros()})
    assert compiled.metadata.hcu_fix["audit"] == "passed"

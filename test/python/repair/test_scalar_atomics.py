import re

import numpy as np
import pytest
import triton
import triton.language as tl
from repair_support import (
    BACKEND,
    NEEDS_BUFFER_ATOMICS,
    TRITON,
    barriers,
    in_loops,
    instructions,
    outcomes,
    since,
    zeros,
)
from support import ARCHS, compile_kernel, environment, stock

PROGRAMS = 3
SEMS = ("relaxed", "acquire", "release", "acq_rel")
SCOPES = {"cta": ' syncscope("workgroup")', "gpu": ' syncscope("agent")', "sys": ""}


@triton.jit
def apply(cell, value, on, OP: tl.constexpr, SEM: tl.constexpr, SCOPE: tl.constexpr):
    if OP == "cas":
        return tl.atomic_cas(cell, value - value, value, sem=SEM, scope=SCOPE)
    elif OP == "add":
        return tl.atomic_add(cell, value, mask=on, sem=SEM, scope=SCOPE)
    elif OP == "min":
        return tl.atomic_min(cell, value, mask=on, sem=SEM, scope=SCOPE)
    elif OP == "max":
        return tl.atomic_max(cell, value, mask=on, sem=SEM, scope=SCOPE)
    elif OP == "and":
        return tl.atomic_and(cell, value, mask=on, sem=SEM, scope=SCOPE)
    elif OP == "or":
        return tl.atomic_or(cell, value, mask=on, sem=SEM, scope=SCOPE)
    elif OP == "xor":
        return tl.atomic_xor(cell, value, mask=on, sem=SEM, scope=SCOPE)
    else:
        return tl.atomic_xchg(cell, value, mask=on, sem=SEM, scope=SCOPE)


@triton.jit
def once(cells, values, seen, OP: tl.constexpr, SEM: tl.constexpr, SCOPE: tl.constexpr):
    """Each program works on its own cell, and all its threads record the result. Program 1 is masked."""
    pid = tl.program_id(0)
    old = apply(cells + pid, tl.load(values + pid), pid != 1, OP, SEM, SCOPE)
    tl.store(seen + pid * 1024 + tl.arange(0, 1024), old)


def once_arguments(op, dtype, sem="acq_rel", scope="gpu"):
    wide = (1 << 40) + 1 if np.dtype(dtype).itemsize == 8 else 1
    return {
        "cells": (np.array([0, 5, -6]) * wide).astype(dtype),
        "values": (np.array([-3, 9, 12]) * wide).astype(dtype),
        "seen": zeros(PROGRAMS * 1024, dtype),
        "OP": op,
        "SEM": sem,
        "SCOPE": scope,
    }


REFERENCE = {
    "add": np.add,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "xchg": lambda old, new: new,
    "cas": lambda old, new: np.where(old == 0, new, old),
}
KINDS = [
    *((op, dtype) for op in REFERENCE for dtype in ("int32", "int64")),
    *((op, dtype) for op in ("min", "max") for dtype in ("uint32", "uint64", "float32", "float64")),
    *((op, dtype) for op in ("add", "cas") for dtype in ("float16", "float32", "float64")),
    ("xchg", "float32"),
    ("cas", "int16"),
]


@pytest.mark.parametrize(
    ("index", "kind"), list(enumerate(KINDS)), ids=lambda k: "-".join(map(str, np.ravel(k)))
)
def test_each_kind_runs_once_and_all_threads_get_its_result(index, kind):
    op, dtype = kind
    before = once_arguments(op, dtype)
    live = np.array([True, op == "cas", True])
    expected = np.where(live, REFERENCE[op](before["cells"], before["values"]), before["cells"])

    def check(a):
        assert (a["cells"] == expected).all()
        assert (a["seen"].reshape(PROGRAMS, -1)[live] == before["cells"][live, None]).all()

    # The orders, scopes, chips and sizes are spread over the kinds.
    sem, scope = SEMS[index % 4], list(SCOPES)[index % 3]
    for arch, num_warps in zip(ARCHS, [(1, 16), (4, 1), (2, 8)][index // 3 % 3], strict=True):
        arguments = lambda: once_arguments(op, dtype, sem, scope)  # noqa: E731
        assert outcomes(once, arguments, check, (PROGRAMS,), arch, 4, num_warps=num_warps) == {"ok"}


@triton.jit
def with_constant(cells, VALUE: tl.constexpr, SCOPE: tl.constexpr):
    value = tl.full((), VALUE, tl.int64)
    tl.atomic_add(cells, value, sem="release", scope=SCOPE)
    tl.atomic_min(cells + 1, value, scope=SCOPE)
    tl.atomic_max(cells + 2, value, scope=SCOPE)
    tl.atomic_and(cells + 3, value, scope=SCOPE)
    tl.atomic_or(cells + 4, value, scope=SCOPE)
    tl.atomic_xor(cells + 5, value, scope=SCOPE)
    tl.atomic_xchg(cells + 6, value, scope=SCOPE)


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize(
    ("value", "scope"), [(0x3FF << 52, "sys"), (-(5 << 32), "gpu"), (9 << 32 | 7, "sys")]
)
def test_both_halves_of_a_constant_operand_arrive(value, scope, arch):
    start = np.array([3, 1 << 62, -(1 << 62), -1, 8, 1 << 33, 0])
    expected = [REFERENCE[op](old, value) for op, old in zip(list(REFERENCE)[:7], start, strict=True)]

    def arguments():
        return {"cells": start.copy(), "VALUE": value, "SCOPE": scope}

    def check(a):
        assert a["cells"].tolist() == expected

    assert outcomes(with_constant, arguments, check, (1,), arch, 1) == {"ok"}


@pytest.fixture
def buffer_ops(monkeypatch):
    """Triton 3.5 has them off by default."""
    monkeypatch.setenv("AMDGCN_USE_BUFFER_OPS", "1")


@NEEDS_BUFFER_ATOMICS
def test_one_wave_needs_no_branch_lds_or_barrier(buffer_ops):
    compiled = compile_kernel(once, once_arguments("add", "int32"), num_warps=1)
    assert len(instructions(compiled, "^buffer_atomic_add")) == 1
    assert compiled.metadata.shared == 0
    assert instructions(compiled, "exec|^ds_|^s_barrier") == []
    with stock():
        assert instructions(compile_kernel(once, once_arguments("add", "int32"), num_warps=1), "saveexec")


@NEEDS_BUFFER_ATOMICS
def test_several_waves_share_one_barrier_and_never_change_exec(buffer_ops):
    compiled = compile_kernel(once, once_arguments("add", "int32", "acquire"), num_warps=4)
    assert instructions(compiled, r"saveexec|^\w+ exec") == []
    assert (barriers(compiled), compiled.metadata.shared) == (1, 4)


@pytest.mark.one_triton
@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize("sem", SEMS)
@pytest.mark.parametrize("profile", ["hcu", "portable"])
def test_cas_has_the_order_and_scope_asked_for(profile, sem, scope):
    with environment(TRITON_HCU_FIX_PROFILE=f"{BACKEND}={profile}"):
        llir = compile_kernel(once, once_arguments("cas", "int32", sem, scope), num_warps=1).asm["llir"]
    if "cmpxchg" in llir:
        assert f"{SCOPES[scope]} {sem.replace('relaxed', 'monotonic')} " in re.search("cmpxchg.*", llir)[0]
        assert ("syncscope" in re.search("cmpxchg.*", llir)[0]) == (scope != "sys")
    else:
        before, after = llir.split("call i32 @llvm.amdgcn.raw.buffer.atomic.cmpswap")
        assert (f"fence{SCOPES[scope]} release" in before) == (sem in ("release", "acq_rel"))
        assert (f"fence{SCOPES[scope]} acquire" in after) == (sem in ("acquire", "acq_rel"))


@pytest.mark.one_triton
def test_stock_cas_ignores_them_and_rejects_floats():
    with stock():
        llir = compile_kernel(once, once_arguments("cas", "int32", "relaxed", "sys")).asm["llir"]
        assert re.search(r'cmpxchg.*syncscope\("agent"\) acq_rel', llir)
        with pytest.raises(RuntimeError):
            compile_kernel(once, once_arguments("cas", "float32"))


@pytest.mark.one_triton
@pytest.mark.parametrize(
    ("op", "dtype", "scope", "arch", "knobs"),
    [
        ("add", "int32", "sys", "gfx90a", {}),
        ("cas", "int32", "sys", "gfx942", {}),
        ("or", "int32", "gpu", "gfx90a", {}),
        ("max", "int64", "gpu", "gfx90a", {}),
        ("add", "float32", "gpu", "gfx90a", {}),
        ("add", "float16", "gpu", "gfx942", {}),
        ("add", "int32", "gpu", "gfx90a", {"AMDGCN_USE_BUFFER_ATOMICS": "0"}),
        ("add", "int32", "gpu", "gfx90a", {"AMDGCN_USE_BUFFER_OPS": "0"}),
    ],
)
def test_no_buffer_atomic_where_the_host_would_use_none(op, dtype, scope, arch, knobs):
    def opcodes():
        compiled = compile_kernel(once, once_arguments(op, dtype, scope=scope), arch)
        return {line.split()[0] for line in instructions(compiled, "_atomic_")}

    with environment(**knobs):
        repaired = opcodes()
        with stock():
            assert repaired == opcodes()
    assert all(opcode.startswith("global_atomic_") for opcode in repaired)


@triton.jit
def wait(cell, goal, SEM: tl.constexpr, SCOPE: tl.constexpr):
    while tl.atomic_add(cell, 0, sem=SEM, scope=SCOPE) < goal:
        pass


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize(
    ("sem", "scope"), [*((sem, "gpu") for sem in SEMS), ("acq_rel", "sys"), ("release", "cta")]
)
def test_a_poll_that_stock_makes_atomic_stays_atomic(sem, scope, arch):
    arguments = {"cell": zeros(), "goal": 4, "SEM": sem, "SCOPE": scope}
    compiled = compile_kernel(wait, arguments, arch)
    with stock():
        was_atomic = bool(in_loops(compile_kernel(wait, arguments, arch), "_atomic_"))
    assert was_atomic or sem in ("relaxed", "acquire")
    assert len(in_loops(compiled, "_atomic_" if was_atomic else "_atomic_|global_load")) == 1
    assert len(in_loops(compiled)) <= 5
    assert in_loops(compiled, "barrier|^ds_|exec|buffer_(inv|wb)") == []


@triton.jit
def fill_lds(x, out, counter, n, SIDE: tl.constexpr):
    rows, columns = tl.arange(0, SIDE)[:, None], tl.arange(0, SIDE)[None, :]
    tl.atomic_add(counter, 1, sem="release")
    seen = tl.atomic_add(counter, 0)
    while seen < n:
        seen = tl.atomic_add(counter, 0)
    tile = tl.load(x + rows * SIDE + columns)
    order = tl.broadcast_to(SIDE - 1 - rows, (SIDE, SIDE))
    flipped = tl.gather(tile + seen, order, 0)
    tl.store(out + rows * SIDE + columns, flipped + tl.atomic_add(counter + 1, 0))


@since((3, 5), "gather that fills LDS")
def test_a_kernel_that_fills_lds_still_fits():
    tile = np.arange(128 * 128, dtype=np.int32)

    def arguments():
        return {"x": tile, "out": zeros(tile.size), "counter": zeros(2), "n": 2, "SIDE": 128}

    def check(a):
        assert (a["out"].reshape(128, 128) == tile.reshape(128, 128)[::-1] + 2).all()

    assert compile_kernel(fill_lds, arguments(), num_warps=8).metadata.shared == 65536
    assert outcomes(fill_lds, arguments, check, (2,), schedules=8, num_warps=8) == {"ok"}
    if TRITON < (3, 8):
        failure = "deadlock" if BACKEND == "amd" else "wrong"
        with stock():
            assert failure in outcomes(fill_lds, arguments, check, (2,), until={failure}, num_warps=8)


@triton.jit
def count_tries(counter, seen, tries, n):
    pid = tl.program_id(0)
    tl.atomic_add(counter, 1)
    count = tl.zeros((), tl.int64) + (1 << 40)
    waited = False
    now = tl.atomic_add(counter, 0)
    while now < n:
        count += 1
        waited = True
        now = tl.atomic_add(counter, 0)
    lane = pid * 256 + tl.arange(0, 256)
    tl.store(seen + lane, now)
    tl.store(tries + lane, tl.where(waited, count, -count))


@pytest.mark.parametrize("num_warps", [1, 4])
def test_a_wait_hands_over_all_its_results_once(num_warps):
    def arguments():
        return {"counter": zeros(), "seen": zeros(3 * 256), "tries": zeros(3 * 256, np.int64), "n": 3}

    def check(a):
        tries = a["tries"].reshape(3, 256)
        assert (a["seen"] == 3).all() and (tries == tries[:, :1]).all()
        assert ((tries == -(1 << 40)) | (tries > 1 << 40)).all()

    compiled = compile_kernel(count_tries, arguments(), num_warps=num_warps)
    assert in_loops(compiled, "barrier|^ds_") == []
    assert barriers(compiled) == (num_warps > 1)
    assert outcomes(count_tries, arguments, check, (3,), num_warps=num_warps) == {"ok"}


@triton.jit
def wait_on_bfloat16(cell):
    cell = cell.to(tl.pointer_type(tl.bfloat16))
    if tl.program_id(0) == 1:
        tl.atomic_add(cell, 1.5)
    while tl.atomic_add(cell, 0.0) < 1.0:
        pass


@since((3, 4), "atomics on bfloat16")
def test_a_wait_on_bfloat16():
    def check(a):
        assert a["cell"].tolist() == [0x3FC0, 0]

    assert outcomes(wait_on_bfloat16, lambda: {"cell": zeros(2, np.uint16)}, check, (2,)) == {"ok"}


@triton.jit
def rounds(counters, n, count):
    for step in range(count):
        tl.atomic_add(counters + step, 1)
        while tl.atomic_add(counters + step, 0) < n:
            pass


def test_a_wait_inside_a_counted_loop_keeps_its_fences_outside():
    def arguments():
        return {"counters": zeros(5), "n": 3, "count": 5}

    def check(a):
        assert (a["counters"] == 3).all()

    assembly = compile_kernel(rounds, arguments(), "gfx942").asm["amdgcn"]
    # The block that branches back to its own label.
    trip = re.search(
        r"^(\.LBB\w+):((?:(?!^\.LBB).)*?)\ts_cbranch\w+ \1$", assembly, re.MULTILINE | re.DOTALL
    )[2]
    assert re.findall(r"^\t([a-z]+)_", trip, re.MULTILINE) == ["global", "s", "v"]
    assert outcomes(rounds, arguments, check, (3,), "gfx942") == {"ok"}

"""Gluon kernels, beside those in test/cases."""

import warnings

import pytest
from repair_support import BACKEND, TRITON, outcomes, zeros
from support import compile_kernel, environment, stock

gluon = pytest.importorskip("triton.experimental.gluon", reason="this Triton has no Gluon")
gl = pytest.importorskip("triton.experimental.gluon.language")


@gluon.jit
def gluon_barrier(counter, out, n):
    lane = gl.arange(0, 256, layout=gl.BlockedLayout([1], [64], [4], [0]))
    gl.atomic_add(counter, 1)
    here = gl.atomic_add(counter, 0)
    while here < n:
        here = gl.atomic_add(counter, 0)
    while gl.load(counter, volatile=True) < n:
        pass
    gl.store(out + gl.program_id(0) * 256 + lane, here + gl.load(counter + lane * 0, volatile=True))


@pytest.mark.skipif(not hasattr(gl, "atomic_add"), reason="this Gluon has no atomics")
def test_gluon():
    def arguments():
        return {"counter": zeros(), "out": zeros(3 * 256), "n": 3}

    def check(a):
        assert (a["out"] == 6).all()

    assert compile_kernel(gluon_barrier, arguments()).asm["llir"].count("load volatile") >= 2
    assert outcomes(gluon_barrier, arguments, check, (3,)) == {"ok"}


@gluon.jit
def add_to_column(cells, old, LAYOUT: gl.constexpr, USED: gl.constexpr):
    rows = gl.arange(0, 256, gl.SliceLayout(1, LAYOUT))[:, None]
    seen = gl.atomic_add(cells + rows, gl.full((256, 1), 1, gl.int32, LAYOUT), sem="relaxed")
    if USED:
        gl.store(old + rows, seen)


@pytest.mark.skipif(TRITON < (3, 5), reason="this Gluon has no atomics")
@pytest.mark.skipif(BACKEND == "hcu", reason="Hygon's Gluon cannot give a layout back to Python")
@pytest.mark.parametrize("used", [False, True])
@pytest.mark.parametrize("kind", ["blocked", "linear"])
def test_an_element_in_four_registers_is_updated_once(kind, used):
    rows = [[1 << bit, 0] for bit in range(8)]
    layout = (
        gl.BlockedLayout([1, 4], [64, 1], [4, 1], [1, 0])
        if kind == "blocked"
        else gl.DistributedLinearLayout([[0, 0], [0, 0]], rows[:6], rows[6:], [], [256, 1])
    )

    def arguments():
        return {"cells": zeros(256) + 5, "old": zeros(256), "LAYOUT": layout, "USED": used}

    def check(a):
        assert (a["cells"] == 6).all() and (a["old"] == 5 * used).all()

    assert outcomes(add_to_column, arguments, check, (1,), schedules=2) == {"ok"}
    if TRITON == (3, 6):
        with stock():
            assert outcomes(add_to_column, arguments, check, (1,), schedules=2) == {"wrong"}


@gluon.jit
def branch_in_full_lds(flags, data):
    lane = gl.arange(0, 16384, layout=gl.BlockedLayout([4], [64], [4], [0]))
    layout: gl.constexpr = gl.SwizzledSharedLayout(1, 1, 1, [0])
    everything = gl.allocate_shared_memory(gl.int32, [16384], layout, gl.load(data + lane))
    if gl.load(flags + 1) == 0:
        gl.store(data + lane, lane)
        gl.atomic_add(flags, 1, sem="release")
    gl.store(data + 16384 + lane, everything.load(lane.type.layout))


@pytest.mark.one_triton
def test_a_load_is_not_shared_if_the_kernel_would_no_longer_fit():
    with environment(TRITON_HCU_FIX="1"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        compiled = compile_kernel(branch_in_full_lds, {"flags": zeros(), "data": zeros()})
    assert compiled.metadata.shared == 65536
    assert "LDS is too full" in str(caught[0].message)

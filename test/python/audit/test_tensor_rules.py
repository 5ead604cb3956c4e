"""`masked-pair` and `unshared-result`, on stock. The executor says which kernels are really wrong."""

import re

import numpy as np
import pytest
import support
import triton
import triton.language as tl
from audit_support import audit, described
from auditing import unjudged
from triton_hcu_fix import sim
from triton_hcu_fix._audit import judge_ir

pytestmark = pytest.mark.one_triton


@triton.jit
def masked_add(total, flags, odd, even, MASK: tl.constexpr):
    col = tl.arange(0, 512)
    start = 0
    if MASK == "odd bound":
        mask = col < odd
    elif MASK == "even bound":
        mask = col < even
    elif MASK == "inclusive bound":
        mask = col <= even
    elif MASK == "mirrored bound":
        mask = even > col
    elif MASK == "odd constant":
        mask = col < 77
    elif MASK == "even constant":
        mask = col >= 78
    elif MASK == "doubled bound":
        mask = col < 2 * odd
    elif MASK == "shifted index":
        mask = col + odd < even
    elif MASK == "hinted bound":
        mask = col < tl.multiple_of(odd + 1, 2)
    elif MASK == "one of two":
        mask = (col < even) & (col >= odd)
    elif MASK == "loaded":
        mask = tl.load(flags + col) != 0
    elif MASK == "loaded for pairs":
        mask = tl.load(flags + col // 2) != 0
    elif MASK == "scalar":
        mask = odd > 0
    else:
        mask = None
    tl.atomic_add(total + start + col, 1.0, mask=mask, sem="relaxed")


@triton.jit
def masked_tiles(total, flags, odd, even, MASK: tl.constexpr):
    row, col = tl.arange(0, 128)[:, None], tl.arange(0, 128)[None, :]
    if MASK == "odd rows":
        tl.atomic_add(total + row * 128 + col, 1.0, mask=(row < odd) & (col < even), sem="relaxed")
    elif MASK == "odd columns":
        tl.atomic_add(total + row * 128 + col, 1.0, mask=(row < even) & (col < odd), sem="relaxed")
    elif MASK == "odd rows, transposed":
        tl.atomic_add(total + row + col * 128, 1.0, mask=(row < odd) & (col < even), sem="relaxed")
    else:
        lane = tl.arange(0, 512)
        for start in range(0, even * 16, 512):
            bound = even if MASK == "even loop" else odd
            tl.atomic_add(total + start + lane, 1.0, mask=start + lane < bound, sem="relaxed")


PAIRS = {
    masked_add: (
        ["odd bound", "inclusive bound", "odd constant", "shifted index", "one of two", "loaded"],
        [
            *("even bound", "mirrored bound", "even constant", "doubled bound", "hinted bound"),
            *("loaded for pairs", "scalar", "none"),
        ],
    ),
    masked_tiles: (["odd columns", "odd rows, transposed", "odd loop"], ["odd rows", "even loop"]),
}


@pytest.mark.parametrize(
    ("kernel", "mask", "is_wrong"),
    [
        pytest.param(kernel, mask, mask in wrong, id=mask)
        for kernel, (wrong, right) in PAIRS.items()
        for mask in (*wrong, *right)
    ],
)
def test_a_masked_pair_is_reported_where_stock_is_wrong(kernel, mask, is_wrong):
    def launch(dtype):
        total = np.zeros(128 * 128, dtype)
        with support.stock(), sim.device("gfx90a"):
            return total, kernel[(1,)](total, np.arange(512, dtype=np.int32) % 3, 77, 96, mask)

    (halves, compiled), (singles, reference) = launch(np.float16), launch(np.float32)
    assert (halves != singles).any() == is_wrong
    assert [(rule, line[:13]) for rule, line in described(audit(compiled))] == [
        ("masked-pair", "tl.atomic_add")
    ] * is_wrong
    assert audit(reference) == []


@triton.jit
def tickets(counters, out, USE: tl.constexpr, N: tl.constexpr):
    cell = tl.arange(0, N)
    mask = cell < N - 64 if USE == "masked" else None
    old = tl.atomic_add(counters + cell, 1, mask=mask, sem="relaxed")
    if USE == "by all":
        tl.store(out + tl.arange(0, 256), tl.sum(old))
    else:
        tl.store(out + cell, old, mask=mask)


@pytest.mark.parametrize(
    ("use", "size", "is_wrong"),
    [
        ("by all", 1, False),
        ("by all", 16, True),
        ("by all", 256, False),
        ("by owner", 16, False),
        ("masked", 256, False),
    ],
)
def test_an_unshared_result_is_reported_where_stock_is_wrong(use, size, is_wrong):
    out = np.zeros(256, np.int32)
    with support.stock(), sim.device("gfx942"):
        compiled = tickets[(1,)](np.full(size, 5, np.int32), out, use, size)
    want = np.full(256, 5 * size) if use == "by all" else 5 * (np.arange(256) < size - 64 * (use == "masked"))
    assert (out != want).any() == is_wrong
    assert [(rule, line[:6]) for rule, line in described(audit(compiled))] == [
        ("unshared-result", "old = ")
    ] * is_wrong


@triton.jit
def two_kinds_of_tickets(counters, out, count):
    old = tl.atomic_add(counters + tl.arange(0, 16), 1, sem="relaxed")
    cell = tl.arange(0, 256)
    more = tl.atomic_add(counters + cell, 1, mask=cell < count, sem="relaxed")
    tl.store(out + cell, tl.sum(old) + more)


def without_lines(kernel, **arguments):
    """As MetaX's compiler leaves it: the TTIR has lines, and the LLVM IR has none."""
    arrays = {"counters": np.zeros(256, np.int32), "out": np.zeros(256, np.int32)}
    with support.stock():
        asm = support.compile_kernel(kernel, arrays | arguments, "gfx942").asm
    return re.sub(r",? !dbg !\d+", "", asm["llir"]), asm["ttir"]


@pytest.mark.parametrize(("use", "is_wrong"), [("by all", True), ("by owner", False)])
def test_an_unshared_result_needs_no_lines(use, is_wrong):
    llir, ttir = without_lines(tickets, USE=use, N=16)
    findings, gaps = judge_ir(llir, ttir=ttir)
    assert [(rule, line[:6]) for rule, line in described(findings)] == [
        ("unshared-result", "old = ")
    ] * is_wrong
    assert gaps == []


def test_a_rule_that_cannot_judge_says_so(check, tmp_path):
    llir, ttir = without_lines(two_kinds_of_tickets, count=77)
    assert unjudged(judge_ir(llir, ttir=ttir)) == {"unshared-result"}
    assert {"lost-volatile", "unshared-result"} <= unjudged(judge_ir(llir))
    (tmp_path / "k.llir").write_text(llir)
    (tmp_path / "k.ttir").write_text(ttir)
    done = check(tmp_path)
    assert done.status == 2 and "k.llir for unshared-result: it has no source lines" in done.err
    assert check(tmp_path, "--ignore", "unshared-result").status == 0

"""Triage never says no where the passes would act. The kernels stand on both sides of each line it draws."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from support import compile_kernel, full, load_file, stock
from triton_hcu_fix._repair import attempts, passes

LOOPS = (
    "if n > 0:",
    "for i in range(n):",
    "for i in range(start + 1, n):",
    "for i in tl.range(n, num_stages=3):",
    "for i in tl.range(n, flatten=True):",
    "for i in tl.range(n, loop_unroll_factor=2):",
    "while tl.sum(total) < n:",
)
STATEMENTS = (
    "total += 1",
    "total += tl.max(tl.load(x + tile))",
    "total += tl.load(x + tile, mask=tile < n)",
    "total += tl.load(x + tile, cache_modifier='.cv')",
    "total += tl.load(x, cache_modifier='.cv')",
    "total += tl.load(x + tile, volatile=True)",
    "total += tl.dot(tl.load(x + tile), tl.load(x + tile + n))",
    "total += tl.atomic_add(cells, 1, sem='relaxed')",
    "total += peek(x)",
    "total += now()",
    "tl.store(x, n)",
    "tl.atomic_add(cells, 1)",
    "tl.atomic_add(cells, 1, sem='release')",
    "tl.atomic_xchg(cells + tile, 1)",
    "tl.atomic_add(x + tile, 1.0, mask=tile < n)",
    "tl.atomic_max(cells + tile % 5, tile - 9)",
    "total += tl.sum(tl.load(x + tl.arange(0, 1), cache_modifier='.cv'))",
)
SOURCE = """
import triton
import triton.language as tl

@triton.jit(noinline=True)
def peek(x):
    return tl.load(x, cache_modifier=".cv")

@triton.jit
def now():
    return tl.inline_asm_elementwise("s_memtime $0", "=s", [], tl.int64, False, 1).to(tl.float32)

@triton.jit
def kernel(x, cells, out, start, n):
    tile = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    total = tl.zeros([32, 32], tl.float32)
    {0}
    {1}
        {2}
        {3}
    tl.store(out + tile, total)
"""


def answers(folder, *lines):
    """At each hook point: what triage said, and what the passes did when they were run regardless."""
    found, prepare = [], attempts.prepare

    def regardless(point, draft, host, pipeline):
        if not point.startswith("after_"):
            _, account = passes.run(passes.names_at(host.profile, point), draft.module, host, pipeline)
            found.append((point, attempts.may_act(point, draft, host), account.applied))
        return prepare(point, draft, host, pipeline)

    path = folder / f"kernel_{len(list(folder.iterdir()))}.py"
    path.write_text(SOURCE.format(*lines))
    arrays = {"x": np.zeros(1, np.float16), "cells": np.zeros(1, np.int32), "out": np.zeros(1, np.float32)}
    with mock.patch.object(attempts, "prepare", regardless):
        compile_kernel(load_file(path).kernel, {**arrays, "start": 3, "n": 7}, "gfx942")
    return found


@pytest.fixture(autouse=True)
def _compile_afresh(monkeypatch):
    monkeypatch.setenv("TRITON_HCU_FIX", "1")
    monkeypatch.setenv("TRITON_ALWAYS_COMPILE", "1")


@pytest.mark.one_triton
@settings(
    max_examples=1000 if full() else 40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(st.tuples(*map(st.sampled_from, (STATEMENTS, LOOPS, STATEMENTS, STATEMENTS))))
@example((STATEMENTS[1], LOOPS[2], STATEMENTS[1], STATEMENTS[0]))
@example((STATEMENTS[0], LOOPS[4], STATEMENTS[12], STATEMENTS[2]))
@example((STATEMENTS[4], LOOPS[0], STATEMENTS[10], STATEMENTS[0]))
@example((STATEMENTS[-1], LOOPS[0], STATEMENTS[10], STATEMENTS[0]))
@example((STATEMENTS[0], LOOPS[6], STATEMENTS[8], STATEMENTS[0]))
def test_no_pass_acts_where_triage_says_no(tmp_path, lines):
    try:
        found = answers(tmp_path, *lines)
    except RuntimeError:
        # The pipeliner gives up on a call, with us or without.
        with stock(), pytest.raises(RuntimeError):
            answers(tmp_path, *lines)
        return
    for point, yes, applied in found:
        assert yes or not applied, (point, applied)


@pytest.mark.one_triton
def test_triage_does_say_no(tmp_path):
    lines = (STATEMENTS[3], LOOPS[1], STATEMENTS[6], STATEMENTS[10])
    assert [(yes, applied) for _, yes, applied in answers(tmp_path, *lines)] == [(False, ())] * 3

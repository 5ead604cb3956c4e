"""`unawaited-write-back` and `swapped-fences`, in `check` and in the self-check."""

import re

import numpy as np
import pytest
import support
import triton
import triton.language as tl
from audit_support import described
from auditing import unjudged
from triton_hcu_fix._audit import judge_ir
from triton_hcu_fix._repair import passes, text_repairs

pytestmark = pytest.mark.one_triton


@triton.jit
def signal(flags, data, SEM: tl.constexpr):
    tl.atomic_add(flags + tl.arange(0, 256), 1, sem=SEM)


@triton.jit
def _signal(flags, SEM: tl.constexpr):
    tl.atomic_add(flags + tl.arange(0, 256), 1, sem=SEM)


@triton.jit
def both_ways(flags, data, SEM: tl.constexpr):
    _signal(flags, "acquire")
    tl.debug_barrier()
    tl.store(data + tl.arange(0, 256), 1)
    tl.debug_barrier()
    _signal(flags + 256, "release")


@triton.jit
def publish(flags, data, SEM: tl.constexpr):
    tl.store(data + tl.arange(0, 256), 1)
    tl.atomic_add(flags, 1, sem=SEM)


@triton.jit
def count_then_store(flags, data, SEM: tl.constexpr):
    tl.atomic_add(flags, 1, sem=SEM)
    tl.store(data + tl.arange(0, 256), 1)


@triton.jit
def streamed_maximum(flags, data, SEM: tl.constexpr):
    tl.atomic_max(flags, tl.max(tl.load(data + tl.arange(0, 256), cache_modifier=".cv")), sem=SEM)


@triton.jit
def unlock(flags, data, SEM: tl.constexpr):
    tl.atomic_xchg(flags, 0, sem=SEM)


def build(kernel, sem=None):
    arguments = {"flags": np.zeros(512, np.int32), "data": np.zeros(256, np.int32), "SEM": sem}
    return support.compile_kernel(kernel, arguments, "gfx942")


def judged(compiled, llir=None):
    asm = compiled.asm
    return judge_ir(llir or asm["llir"], ttir=asm["ttir"], assembly=asm["amdgcn"])


def rules(compiled):
    return sorted(each.rule for each in judged(compiled).findings)


@pytest.mark.parametrize(
    ("kernel", "sem", "expected"),
    [
        (signal, "release", ["swapped-fences"]),
        (signal, "acquire", ["swapped-fences", "unawaited-write-back"]),
        (unlock, None, ["unawaited-write-back"]),
        (publish, "release", ["uncovered-release"]),
        (signal, None, []),
        (signal, "relaxed", []),
        (count_then_store, None, []),
        (streamed_maximum, None, []),
    ],
)
def test_stock_is_reported_and_the_repair_is_not(kernel, sem, expected):
    with support.stock():
        assert rules(build(kernel, sem)) == expected
    repaired = build(kernel, sem)
    assert judged(repaired) == ([], []) and repaired.metadata.hcu_fix["warnings"] == []


def test_the_default_order_releases_in_a_kernel_that_only_produces():
    with support.stock():
        assert described(judged(build(publish)).findings) == [
            ("uncovered-release", "tl.atomic_add(flags, 1, sem=SEM)")
        ]


def test_two_calls_with_opposite_orders_do_not_excuse_each_other():
    with support.stock():
        assert "swapped-fences" in rules(build(both_ways))
    assert rules(build(both_ways)) == []


def test_without_lines_the_rule_judges_or_says_that_it_cannot():
    def without_lines(kernel):
        with support.stock():
            compiled = build(kernel, "release")
        return judged(compiled, re.sub(r", !dbg !\d+", "", compiled.asm["llir"]))

    assert [each.rule for each in without_lines(signal).findings] == ["swapped-fences"]
    assert unjudged(without_lines(both_ways)) == {"swapped-fences"}


def test_check_reads_the_assembly_for_it(check, findings, tmp_path):
    with support.stock():
        asm = build(unlock).asm
    for suffix in ("llir", "ttir"):
        (tmp_path / f"unlock.{suffix}").write_text(asm[suffix])
    assert "1 kernel had no assembly beside it" in check(tmp_path).err
    (tmp_path / "unlock.amdgcn").write_text(asm["amdgcn"])
    for given in (tmp_path, tmp_path / "unlock.amdgcn"):
        assert [each["rule"] for each in findings(given)] == ["unawaited-write-back"]
    (tmp_path / "unlock.amdgcn").write_text(asm["amdgcn"].partition("s_endpgm")[0])
    done = check(tmp_path)
    assert done.status == 2 and "unawaited-write-back: it has assembly that cannot be read" in done.err


def test_the_self_check_has_both_rules(monkeypatch, tmp_path):
    names_at = passes.names_at
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(text_repairs, "TABLE", ())
    with pytest.warns(RuntimeWarning, match="not fully repaired: unawaited-write-back"):
        build(publish, "release")
    monkeypatch.setattr(
        passes,
        "names_at",
        lambda *given: [each for each in names_at(*given) if each != "fence-buffer-atomics"],
    )
    with pytest.warns(RuntimeWarning, match="not fully repaired: swapped-fences"):
        build(signal, "release")


def test_explain_names_a_text_repair(check):
    out = check("--explain", build(publish, "release").metadata_group["publish.llir"]).out
    assert "await-write-backs: a release now waits" in out

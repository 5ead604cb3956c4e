"""A release waits for its write-back of the L2, though LLVM may drop that wait."""

import numpy as np
import pytest
import triton
import triton.language as tl
from repair_support import instructions, outcomes, repairs, zeros
from support import compile_kernel, environment, stock
from triton_hcu_fix._repair import text_repairs, write_backs


@triton.jit
def publish(data, flags, SIZE: tl.constexpr, SEM: tl.constexpr, SCOPE: tl.constexpr):
    tl.store(data + tl.arange(0, 256), 1)
    if SIZE == 1:
        tl.atomic_xchg(flags, 1, sem=SEM, scope=SCOPE)
    else:
        tl.atomic_add(flags + tl.arange(0, SIZE), 1, sem=SEM, scope=SCOPE)


@triton.jit
def only_signal(flags, SEM: tl.constexpr):
    tl.atomic_add(flags + tl.arange(0, 64), 1, sem=SEM, scope="sys")


@triton.jit
def hand_over(data, flag, out):
    lane = tl.arange(0, 256)
    if tl.program_id(0) == 0:
        tl.store(data + lane, lane)
        tl.atomic_xchg(flag, 1, sem="release")
    else:
        while tl.atomic_add(flag, 0, sem="acquire") == 0:
            pass
        tl.store(out + lane, tl.load(data + lane))


def awaited(compiled):
    """For each write-back, whether a wait comes before the next access."""
    lines = instructions(compiled, r"^(buffer|global|flat)_|vmcnt\(0\)")
    return {"vmcnt" in lines[index + 1] for index, line in enumerate(lines) if "buffer_wbl2" in line}


@pytest.mark.parametrize("profile", ["hcu", "portable"])
@pytest.mark.parametrize(
    ("arch", "size", "sem", "scope"),
    [
        ("gfx942", 1, "release", "gpu"),
        ("gfx942", 1, "acq_rel", "sys"),
        ("gfx942", 256, "release", "gpu"),
        ("gfx942", 256, "release", "sys"),
        ("gfx90a", 1, "release", "sys"),
    ],
)
@pytest.mark.one_triton
def test_a_drain_does_not_cost_a_release_its_wait(arch, size, sem, scope, profile):
    arguments = {"data": zeros(), "flags": zeros(), "SIZE": size, "SEM": sem, "SCOPE": scope}
    with environment(TRITON_HCU_FIX_PROFILE=f"amd={profile}"):
        compiled = compile_kernel(publish, arguments, arch)
    assert compiled.metadata.hcu_fix["profile"] == profile and "order-atomics" in repairs(compiled)
    assert awaited(compiled) == {True}


@pytest.mark.one_triton
def test_a_kernel_that_no_pass_changes_gets_the_wait_only_if_it_synchronises():
    def build(sem):
        return compile_kernel(only_signal, {"flags": zeros(), "SEM": sem}, "gfx942", num_warps=1)

    with stock():
        assert awaited(build("release")) == {False}
        plain_sum = build("acq_rel").asm["amdgcn"]
    assert repairs(build("release")) == ["await-write-backs"] and awaited(build("release")) == {True}
    assert build("acq_rel").asm["amdgcn"] == plain_sum


def handed_over(kernel):
    def arguments():
        return {"data": zeros(256), "flag": zeros(), "out": zeros(256)}

    def check(a):
        assert (a["out"] == np.arange(256)).all()

    return outcomes(kernel, arguments, check, (2,), "gfx942", 2, races=True)


def test_a_hand_over_has_no_race():
    assert handed_over(hand_over) == {"ok"}


@pytest.mark.one_triton
def test_without_the_wait_it_has_one(monkeypatch, tmp_path):
    monkeypatch.setattr(text_repairs, "TABLE", ())
    with (
        environment(TRITON_CACHE_DIR=str(tmp_path), TRITON_HCU_FIX="1"),
        pytest.warns(match="unawaited-write-back"),
    ):
        assert handed_over(triton.jit(hand_over.fn)) == {"race"}


@pytest.mark.parametrize(
    ("instruction", "wait", "other"),
    [
        ("buffer_wbl2 sc1", "s_waitcnt vmcnt(0)", "s_waitcnt lgkmcnt(0)"),
        ("global_wb scope:SCOPE_SYS", "s_wait_storecnt 0x0", "s_wait_loadcnt 0x0"),
        ("global_wb scope:SCOPE_DEV", "s_wait_storecnt 0x0", "s_wait_storecnt 0x1"),
        ("global_inv scope:SCOPE_DEV", "s_wait_loadcnt 0x0", "s_wait_dscnt 0x0"),
    ],
)
def test_only_a_wait_that_is_missing_is_added(instruction, wait, other):
    def mended(*lines):
        assembly = "".join(f"\t{line}\n" for line in (*lines, "s_barrier"))
        return write_backs.await_invalidates(write_backs.await_each(assembly)).split("\n")[:-2]

    kept = [instruction, other, ".loc 1 2 3", wait, f"; {instruction}"]
    assert mended(*kept) == [f"\t{line}" for line in kept]
    for between in (other, "global_atomic_swap v0, v1", "s_cbranch_execz .LBB0_1", ".LBB0_1:"):
        rest = [between] if between == other else [between, wait]
        assert mended(instruction, *rest) == [f"\t{line}" for line in (instruction, wait, *rest)]


def test_a_label_is_not_taken_for_an_instruction():
    assembly = "global_wb:\n\ts_endpgm\n"
    assert write_backs.await_each(assembly) == assembly

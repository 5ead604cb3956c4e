"""keep-kernel-id and await-lds, each on a host that has its fault."""

import re

import numpy as np
import pytest
import support
import toys
import triton
import triton.language as tl
from stand_ins import older_llvm
from triton_hcu_fix._repair import kernel_ids, text_repairs

pytestmark = [pytest.mark.usefixtures("fresh"), pytest.mark.filterwarnings("error:triton-hcu-fix")]
NO_KERNEL_ID = '"amdgpu-no-lds-kernel-id"'
PROGRAMS, ROUNDS = 2, 4


@triton.jit(noinline=True)
def called_ticket(counter):
    return tl.atomic_add(counter, 1)


@triton.jit
def tickets(counters, out, rounds, CALLS: tl.constexpr):
    """Each ticket reaches the other waves through LDS."""
    me = tl.program_id(0)
    for turn in range(rounds):
        ticket = called_ticket(counters + me) if CALLS else tl.atomic_add(counters + me, 1)
        tl.store(out + (me * rounds + turn) * 256 + tl.arange(0, 256), ticket)


def arguments():
    out = np.zeros((PROGRAMS, ROUNDS, 256), np.int32)
    return {"counters": np.zeros(PROGRAMS, np.int32), "out": out, "rounds": ROUNDS}


def build(calls):
    return support.compile_kernel(tickets, arguments() | {"CALLS": calls})


def outcomes(compiled):
    def is_right(out, **_):
        return out == np.arange(ROUNDS)[:, None]

    return toys.outcomes_of(compiled, arguments, is_right, PROGRAMS, races=True)


def repairs(compiled):
    return compiled.metadata.hcu_fix["repairs"]


def leave_out(monkeypatch, name):
    monkeypatch.setattr(text_repairs, "TABLE", [each for each in text_repairs.TABLE if each.name != name])


def test_a_called_function_finds_its_lds_under_llvm_18(monkeypatch):
    tools = support.dependency("llvm18") / "bin"

    def make_amdgcn(llir, metadata, options):
        metadata["name"] = tickets.__name__
        text = older_llvm.for_llvm_18(llir, restore_kernel_id=False)
        return older_llvm.pipe(text, tools / "llc", "-O3", f"-mcpu={options.arch}")

    toys.install(monkeypatch, "hcu", make_amdgcn=make_amdgcn, make_hsaco=lambda text, *_: text.encode())
    repaired = build(calls=True)
    assert "keep-kernel-id" in repairs(repaired) and outcomes(repaired) == {"ok"}
    leave_out(monkeypatch, "keep-kernel-id")
    assert outcomes(build(calls=True)) == {"fault"}


def test_the_kernel_id_is_kept_only_for_a_called_function_that_names_lds():
    called, inlined = (build(calls).asm["llir"] for calls in (True, False))
    assert all("@global_smem" in llir and NO_KERNEL_ID in llir for llir in (called, inlined))
    assert NO_KERNEL_ID not in kernel_ids.keep(called)
    assert kernel_ids.keep(inlined) == inlined


def install_with_barriers(monkeypatch, before):
    """A host whose every barrier has just the line `before` ahead of it."""

    def make_llir(*stage_arguments):
        llir = toys.Stock.make_llir(*stage_arguments)
        barrier = (
            r"(?:  (?:fence |.*@llvm\.amdgcn\.s\.waitcnt\().*\n)*(  .*@llvm\.amdgcn\.s\.barrier\(\).*\n)"
        )
        return re.sub(barrier, rf"{before}\1", llir)

    toys.install(monkeypatch, "hcu", make_llir=make_llir)


def test_a_bare_barrier_gets_a_wait(monkeypatch):
    install_with_barriers(monkeypatch, before="")
    repaired = build(calls=False)
    assert "await-lds" in repairs(repaired) and outcomes(repaired) == {"ok"}
    leave_out(monkeypatch, "await-lds")
    assert outcomes(build(calls=False)) == {"race"}


@pytest.mark.parametrize(
    "wait", ['fence syncscope("workgroup") release', "tail call void @llvm.amdgcn.s.waitcnt(i32 49279)"]
)
def test_a_barrier_that_already_waits_gets_none(monkeypatch, wait):
    install_with_barriers(monkeypatch, before=f"  {wait}\n")
    compiled = build(calls=False)
    assert f"{wait}\n  tail call void @llvm.amdgcn.s.barrier()" in compiled.asm["llir"]
    assert "await-lds" not in repairs(compiled) and outcomes(compiled) == {"ok"}

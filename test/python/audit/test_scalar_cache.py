"""`scalar-cache-load`: what it foresees in LLVM IR is what the code generator really emits."""

import json
import re

import numpy as np
import pytest
import support
import triton
import triton.language as tl
from audit_support import module, rules
from auditing import audit_assembly
from triton_hcu_fix._audit import judge_ir

pytestmark = pytest.mark.one_triton

RULE = ["scalar-cache-load"]
ACQUIRE = 'fence syncscope("agent") acquire'
CAS = 'cmpxchg ptr addrspace(1) %p, i32 0, i32 1 syncscope("agent")'


def for_amd(text):
    """Triton passes arguments in registers."""
    return 'target triple = "amdgcn-amd-amdhsa"' + text.replace("(1) %p, ptr", "(1) inreg %p, ptr")


def lock(before="", after=ACQUIRE, cell="%p, i32 1", load="load i32", order="monotonic"):
    """Thread 0 takes the lock at `%p`, and then all threads load a cell."""
    text = module(f"""
  %cell = getelementptr i32, ptr addrspace(1) {cell}
  %other = getelementptr i32, ptr addrspace(1) %p, i32 2
  {before}
  br i1 %leader, label %poll, label %held
poll:
  %pair = {CAS} {order} monotonic
  %won = extractvalue {{ i32, i1 }} %pair, 1
  br i1 %won, label %taken, label %poll
taken:
  {after}
  br label %held
held:
  BARRIER
  %value = {load}, ptr addrspace(1) %cell, align 4
  store {load.split()[-1]} %value, ptr addrspace(1) %q
  ret void""")
    return for_amd(text)


def volatile_wait(after=ACQUIRE):
    return lock(after=after, cell="%q, i32 %n").replace(
        f"{CAS} monotonic monotonic", "load volatile { i32, i1 }, ptr addrspace(1) %p"
    )


STALE = {
    "a volatile wait and a fence": volatile_wait(),
    "the next cell": lock(),
    "two words": lock(load="load i64"),
    "after a store to another cell": lock(before="store i32 1, ptr addrspace(1) %other\n BARRIER"),
    "after a store to LDS": lock(before="store volatile i32 1, ptr addrspace(3) @shared\n BARRIER"),
    "after a volatile load": lock(before="%x = load volatile i32, ptr addrspace(1) %q\n BARRIER"),
    "at system scope": lock(after="fence acquire"),
}
FRESH = {
    "a store just before the branch": lock(before="store volatile i32 1, ptr addrspace(3) @shared"),
    "an argument in memory": lock().replace("inreg", ""),
    "a volatile wait alone": volatile_wait(after=""),
    "no acquire": lock(after=""),
    "a workgroup's acquire": lock(after='fence syncscope("workgroup") acquire'),
    "a clobber": lock(after=f'{ACQUIRE}\n call void asm sideeffect "", "~{{memory}}"()'),
    "an acquiring CAS": lock(order="acquire"),
    "the lock's own cell": lock(cell="%p, i32 0"),
    "another argument": lock(cell="%q, i32 1"),
    "an index from an argument": lock(cell="%p, i32 %n"),
    "a cell for each thread": lock(cell="%p, i32 %tid"),
    "after a store to the cell": lock(before="store volatile i32 1, ptr addrspace(1) %cell"),
    "volatile": lock(load="load volatile i32"),
}


def llvm_18(text, arch):
    command = [support.dependency("llvm18") / "bin" / "llc", "-O3", f"-mcpu={arch}"]
    return support.pipe(text, *command).stdout


def tritons_llvm(text, arch):
    from triton._C.libtriton import llvm

    llvm.init_targets()
    return llvm.translate_to_asm(text, "amdgcn-amd-amdhsa", arch, "", [], True, False)


def rules_in(assembly):
    return [finding.rule for finding in audit_assembly(assembly)]


@pytest.mark.parametrize("name", [*STALE, *FRESH])
def test_what_the_ir_foresees(name):
    text, expected = (STALE[name], RULE) if name in STALE else (FRESH[name], [])
    assert rules(text) == expected
    for arch in support.ARCHS:
        assert rules_in(tritons_llvm(text, arch)) == expected
        # LLVM 18 gives up sooner once anything has been written.
        if name in FRESH or "volatile wait" in name:
            assert rules_in(llvm_18(text, arch)) == expected


def test_a_kernel_that_does_not_synchronise_may_use_the_scalar_cache():
    text = for_amd(
        module(f"""
  fence syncscope("agent") release
  %old = atomicrmw add ptr addrspace(1) %p, i32 1 syncscope("agent") monotonic
  {ACQUIRE}
  %cell = getelementptr i32, ptr addrspace(1) %p, i32 1
  %value = load i32, ptr addrspace(1) %cell
  store i32 %value, ptr addrspace(1) %q
  ret void""")
    )
    assembly = tritons_llvm(text, "gfx90a")
    assert "s_load" in assembly.partition("buffer_wbinvl1")[2]
    assert rules(text) == rules_in(assembly) == []


@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [
        ("", "s_load_dword s40, s[42:43], 0x0", RULE),
        ("", "s_load_dword s40, s[42:43], 0x0 glc", []),
        ("", "s_dcache_inv\n s_load_dword s40, s[42:43], 0x0", []),
        ("s_mov_b64 s[42:43], s[4:5]", "s_load_dword s40, s[42:43], 0x8", []),
        ("s_load_dwordx2 s[42:43], s[4:5], 0x0", "s_load_dword s40, s[42:43], 0x8", RULE),
        ("s_getpc_b64 s[42:43]\n s_add_u32 s42, s42, 8", "s_load_dword s40, s[42:43], 0x0", []),
        ("v_writelane_b32 v40, s4, 3", "v_readlane_b32 s42, v40, 3\n s_load_dword s40, s[42:43], 0x0", []),
        ("v_writelane_b32 v40, s4, 3", "v_readlane_b32 s42, v40, 2\n s_load_dword s40, s[42:43], 0x0", RULE),
    ],
    ids=["global", "glc", "invalidated", "argument", "through an argument", "table", "spilled", "other lane"],
)
def test_only_global_memory_can_be_stale(first, last, expected):
    assembly = tritons_llvm(FRESH["a clobber"], "gfx90a")
    assembly = assembly.replace("; @kernel\n", f"; @kernel\n {first}\n").replace(
        "s_endpgm", f"{last}\n s_endpgm"
    )
    assert first in assembly and rules_in(assembly) == expected


@pytest.mark.parametrize("ir", [STALE["the next cell"], FRESH["a clobber"]], ids=["foreseen", "unforeseen"])
def test_in_a_cache_the_assembly_has_the_last_word(check, findings, tmp_path, ir):
    (tmp_path / "k.llir").write_text(ir)
    (tmp_path / "k.amdgcn").write_text(tritons_llvm(STALE["the next cell"], "gfx90a"))
    done = check("--format", "json", tmp_path)
    assert [(each["rule"], each["artifact"]) for each in json.loads(done.out)] == [
        (*RULE, f"{tmp_path}/k.amdgcn")
    ]
    assert done.status == 1
    (tmp_path / "k.amdgcn").write_text(tritons_llvm(FRESH["a clobber"], "gfx90a"))
    assert findings(tmp_path) == []


@triton.jit
def load_then_wait(table, flag, out):
    first = tl.load(table)
    while tl.atomic_add(flag, 0, sem="acquire") == 0:
        pass
    tl.store(out, first)


def test_a_path_that_only_the_assembly_has_is_no_fault():
    arguments = {name: np.zeros(1, np.int32) for name in load_then_wait.arg_names}
    llir, assembly = map(support.compile_kernel(load_then_wait, arguments).asm.get, ("llir", "amdgcn"))
    *before, load, after = re.split(r"(\ts_load_dword .*\n)", assembly)
    assembly = "".join([*before, "\tbuffer_wbinvl1_vol\n", load, after])
    assert rules_in(assembly) == RULE
    assert judge_ir(llir, assembly=assembly).findings == []


def test_assembly_that_is_cut_short_hides_nothing(check, tmp_path):
    (tmp_path / "k.llir").write_text(STALE["the next cell"])
    (tmp_path / "k.ttir").write_text("module { tt.func @kernel() {} }")
    (tmp_path / "k.amdgcn").write_text(tritons_llvm(STALE["the next cell"], "gfx90a")[:400])
    done = check(tmp_path)
    assert (
        done.status == 2
        and "error[scalar-cache-load]" in done.out
        and "assembly that cannot be read" in done.err
    )

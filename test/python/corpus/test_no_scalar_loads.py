"""The contract's rule 4 in the machine code, from Triton's LLVM 22 and from HCU's LLVM 18."""

import re
from pathlib import Path

import pytest
import support
from auditing import audit_assembly

older_llvm = support.load_file(Path(__file__).parents[1] / "hosts" / "stand_ins" / "older_llvm.py")
LOCKS = ["scalar_cache_plain_lock", "scalar_cache_lock_beside_counter"]
MORE = ["lock_first_writer_plain_row", "producer_consumer_payload", "poll_in_noinline_function"]


def from_llvm(version, text, arch):
    if version == 22:
        from triton._C.libtriton import llvm

        llvm.init_targets()
        return llvm.translate_to_asm(text, "amdgcn-amd-amdhsa", arch, "", [], True, False)
    tools, flags = support.dependency("llvm18") / "bin", ("-O3", f"-mcpu={arch}")
    optimised = older_llvm.pipe(older_llvm.for_llvm_18(text), tools / "opt", *flags, "-S")
    return older_llvm.pipe(optimised, tools / "llc", *flags)


def repaired_ir(name, arch):
    with support.environment(TRITON_HCU_FIX="strict"):
        return support.compile_case(name, arch).asm["llir"]


def stale_loads(assembly):
    return [finding for finding in audit_assembly(assembly) if finding.rule == "scalar-cache-load"]


@pytest.mark.parametrize("version", [22, 18])
@pytest.mark.parametrize("arch", support.ARCHS)
@pytest.mark.parametrize("name", LOCKS + MORE)
def test_no_load_after_an_acquire_is_scalar(name, arch, version):
    assert stale_loads(from_llvm(version, repaired_ir(name, arch), arch)) == []


@pytest.mark.parametrize("name", LOCKS)
def test_it_is_the_clobber_that_prevents_it(name):
    without, count = re.subn(r'.*asm sideeffect "", "~\{memory\}".*', "", repaired_ir(name, "gfx90a"))
    assert count and stale_loads(from_llvm(22, without, "gfx90a"))

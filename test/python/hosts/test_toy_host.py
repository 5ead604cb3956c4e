"""A host or a profile is one row of a table, and what the row does not say is learned from the host."""

import dataclasses
import re

import flagtree
import pytest
import support
import triton
from quirks import QUIRKS
from triton._C.libtriton import ir
from triton.compiler.compiler import make_backend
from triton_hcu_fix._hosts import adapters, printing, probes, spellings
from triton_hcu_fix._hosts.table import ADAPTERS, Adapter
from triton_hcu_fix._support.profiles import PROFILES, Profile

POLL = "poll_add_u32_late_arrival"
AMD = triton.backends.backends["amd"]
pytestmark = [pytest.mark.usefixtures("fresh"), pytest.mark.filterwarnings("error:triton-hcu-fix")]


@pytest.fixture
def toy(monkeypatch):
    """AMD's backend under another name, with a row of its own."""

    class Toy(AMD.compiler):
        pass

    monkeypatch.delitem(triton.backends.backends, "amd")
    monkeypatch.setitem(triton.backends.backends, "toy", dataclasses.replace(AMD, compiler=Toy))
    monkeypatch.setitem(ADAPTERS, "toy", Adapter("Toy", "portable"))
    monkeypatch.setattr(probes, "_found", {})
    return Toy


def test_a_host_is_one_row(toy):
    host = adapters.for_target(support.gpu_target("gfx90a"))
    assert (host.name, host.adapter.title, host.profile) == ("toy", "Toy", "portable")
    record = support.compile_case(POLL).metadata.hcu_fix
    assert (record["profile"], record["audit"]) == ("portable", "passed")
    assert "separate-loop-blocks" in record["repairs"]


def test_a_profile_is_one_row(toy, monkeypatch):
    monkeypatch.setitem(PROFILES, "ordering", Profile(("common",)))
    monkeypatch.setenv("TRITON_HCU_FIX_PROFILE", "toy=ordering")
    record = support.compile_case("ordered_release_covers_all_warps").metadata.hcu_fix
    assert record["profile"] == "ordering"
    assert "order-atomics" in record["repairs"] and "separate-loop-blocks" not in record["repairs"]


def test_a_last_stage_may_take_llvm_ir_as_iluvatars_does(toy, monkeypatch):
    ttgir = support.compile_case(POLL).asm["ttgir"]

    def from_llvm_ir(llir, metadata, options):
        assert "define amdgpu_kernel" in llir
        return llir.encode()

    monkeypatch.setattr(toy, "make_hsaco", staticmethod(from_llvm_ir))
    backend, stages, context = make_backend(support.gpu_target("gfx90a")), {}, ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    backend.add_stages(stages, backend.parse_options({}), triton.backends.compiler.Language.TRITON)
    metadata = {}
    llir = stages["llir"](printing.from_text(ttgir, context), metadata)
    assert "s_endpgm" in stages["amdgcn"](llir, metadata)
    assert stages["hsaco"](llir, metadata) == llir.encode()
    assert metadata["hcu_fix"]["repairs"] and metadata["hcu_fix"]["fallback"] is None


@pytest.mark.parametrize("number", ["3.0.0", "3.9.0", "a nightly"])
def test_the_version_decides_nothing(monkeypatch, number):
    monkeypatch.setenv("TRITON_ALWAYS_COMPILE", "1")
    name = "ordered_release_covers_all_warps"
    expected = support.compile_case(name).asm["hsaco"]
    monkeypatch.setattr("triton.__version__", number)
    monkeypatch.setattr(probes, "_found", {})
    assert support.compile_case(name).asm["hsaco"] == expected


def test_a_host_whose_ttgir_is_unknown_is_refused_in_one_line(toy, monkeypatch, capfd):
    monkeypatch.setitem(spellings.LDS_TYPES, "ttg", spellings.LDS_TYPES["ttg"][1:])
    with pytest.warns(RuntimeWarning, match="unlike any that this plugin knows") as caught:
        assert support.compile_case(POLL).metadata.hcu_fix["profile"] == "off"
    assert len(caught) == 1 and capfd.readouterr().err == ""


def test_a_descriptor_that_cannot_be_learned_is_not_guessed(monkeypatch):
    monkeypatch.setattr(probes, "_found", {})
    monkeypatch.setattr(probes, "_DESCRIPTOR", re.compile("unheard of"))
    record = support.compile_case("work_queue_scalar_items").metadata.hcu_fix
    assert record["profile"] == "portable" and "describes a buffer in LDS" in record["fallback"]


@pytest.mark.parametrize("values", [("[1]", "[2]", "[4]"), ("[1]", "[2]")])
def test_a_field_that_a_layout_does_not_print_is_recovered_or_refused(monkeypatch, values):
    """Hygon's MMA layout omits `KDim`. Here the blocked one omits its first field, which is [4]."""
    trial, whole = QUIRKS["hinted_ticket"], ir.module.__str__
    expected = support.compile_kernel(trial.kernel, trial.arguments())
    monkeypatch.setenv("TRITON_ALWAYS_COMPILE", "1")
    monkeypatch.setattr(ir.module, "__str__", lambda it: re.sub(r"sizePerThread = \[\d\], ", "", whole(it)))
    monkeypatch.setitem(printing._OMITTED, "ttg.blocked", ("sizePerThread", values))
    if "[4]" in values:
        assert support.compile_kernel(trial.kernel, trial.arguments()).asm["hsaco"] == expected.asm["hsaco"]
        return
    with pytest.warns(RuntimeWarning, match="does not print the sizePerThread of ttg.blocked"):
        assert support.compile_kernel(trial.kernel, trial.arguments()).metadata.hcu_fix["profile"] == "off"


FACTS = """
import child, support
from triton_hcu_fix._hosts import probes
support.compile_case(child.POLL)
(it,) = probes._found.values()
passes_on = it.traits["passes_results_on"]
print(it.spelling.dialect, it.spelling.lds_fields, passes_on, it.traits["orders_atomics"])
print(passes_on and not it.traits["stores_results_once"])
"""


@pytest.mark.parametrize(
    "version, facts",
    [
        ("3.1.0", "triton_gpu 2 False False False"),
        ("3.3.1", "ttg 1 False False False"),
        ("3.5.1", "ttg 1 True False True"),
        ("3.6.0", "ttg 1 True False False"),
        ("3.9.0", "ttg 1 True True False"),
    ],
)
def test_what_the_probe_learns(version, facts):
    done = support.python("-c", FACTS, triton=version, cwd=flagtree.HERE)
    assert done.stdout.split() == facts.split(), done.stderr


LOWERED_WITH_A_REGION = """
  llvm.func @hcu_fix_probe(%cell: !llvm.ptr<1>) {{
    scf.if %owns {{
      %old = llvm.atomicrmw _xor %cell, %value syncscope("device") monotonic
    }}
    %seen = llvm.load volatile %cell
    {wide}
  }}
"""


@pytest.mark.parametrize(
    ("wide", "keeps_scope"),
    [
        ("llvm.atomicrmw _and %cell, %seen monotonic", True),
        ('llvm.atomicrmw _and %cell, %seen syncscope("device") monotonic', False),
        ("llvm.call @some_helper(%cell, %seen)", False),
    ],
)
def test_the_probe_reads_past_a_region_and_clears_only_what_it_sees(wide, keeps_scope):
    body = probes._BODY.search(LOWERED_WITH_A_REGION.format(wide=wide))[1]
    traits = probes._read(body, spellings.Spelling()).traits
    assert traits["keeps_volatile"] and traits["keeps_system_scope"] == keeps_scope


SPELLINGS_AS_NAMES = """
import sys, numpy, support
kernel = support.compile_kernel(support.load_file(sys.argv[1]).triton_gpu, {"flag": numpy.zeros(1, "i4")})
print(kernel.name, kernel.metadata.hcu_fix["profile"], '/ttg.triton_gpu.tt.unsplat"' in kernel.asm["llir"])
"""
NAMED_KERNEL = """
import triton, triton.language as tl

@triton.jit
def triton_gpu(flag):
    tl.store(flag + 1 + tl.arange(0, 256), tl.atomic_add(flag, 1))
"""


@pytest.mark.parametrize("skip, profile", [("", "hcu"), ("triton_gpu", "off")])
def test_an_old_hosts_spellings_may_stand_in_a_kernels_name_and_path(tmp_path, skip, profile):
    path = tmp_path / "ttg.triton_gpu.tt.unsplat" / "ttg.local_alloc.py"
    path.parent.mkdir()
    path.write_text(NAMED_KERNEL)
    variables = {"TRITON_HCU_FIX": "strict", "TRITON_HCU_FIX_SKIP": skip}
    done = support.python("-c", SPELLINGS_AS_NAMES, path, triton="3.1.0", env=variables)
    assert done.stdout == f"triton_gpu {profile} True\n", done.stderr

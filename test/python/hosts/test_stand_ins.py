"""Each vendor's pipeline, on a stand-in: the fault shows without the plugin, and not with it."""

import json
import re

import flagtree
import pytest
import support
from assembled import outcomes
from stand_ins import older_llvm

HCU, METAX, PPU = ["hip", "gfx936", 64], ["maca", 80, 64], ["ppu", 80, 32]
STRICT = {"TRITON_HCU_FIX": "strict"}
POLL = "poll_add_u32_late_arrival"
MERGED = [POLL, "cas_mutex_tile_update", "poll_vector_masked_sum", "reduction_loop_no_atomics"]
VOLATILE = ["volatile_i64_relay", "volatile_vector_all_gather"]
#: LLVM 18 has no instruction for the f16 buffer atomic that stock's lowering makes of these.
HCU_REFUSES = [
    "gluon_masked_f16_column",
    "gluon_masked_f16_repeats",
    "masked_f16_add_odd_tail",
    "slow_masked_f16_add",
]
HCU_CASES = [name for name in support.CORRECT_CASES if name not in HCU_REFUSES]
#: At MetaX's three stages, this one outgrows LDS as stock too.
METAX_CASES = [name for name in support.CORRECT_CASES if name != "false_warning_lds_full"]


def is_irreducible(llvm_ir, tools):
    """Asks the vendor's version of LLVM, and not our own audit."""
    command = [support.dependency(tools) / "bin/opt", "-passes=print<cycles>", "-disable-output"]
    cycles = support.pipe(llvm_ir, *command).stderr
    return bool(re.search(r"entries\([^ )]+ ", cycles))


@pytest.fixture(scope="module")
def hcu(stand_in):
    return flagtree.build(stand_in("hcu") | STRICT, HCU, MERGED + VOLATILE + HCU_REFUSES, HCU_CASES)


@pytest.fixture(scope="module")
def metax(stand_in):
    return flagtree.build(stand_in("metax") | STRICT, METAX, MERGED, METAX_CASES)


@pytest.mark.parametrize("name", HCU_REFUSES)
def test_hcu_stock_cannot_compile_the_cases_that_are_left_out(hcu, name):
    assert "llvm18" in hcu["stock"][name]["error"]


@pytest.mark.parametrize("name", MERGED)
def test_hcu_stock_makes_a_loop_with_two_entries(hcu, name):
    assert is_irreducible(hcu["stock"][name]["final_ir"], "llvm18")


@pytest.mark.parametrize("name", HCU_CASES)
def test_hcu_repair_survives_a_second_merge_and_llvm_18(hcu, name):
    kernel = hcu["repaired"][name]
    assert kernel.get("error") is None
    assert (kernel["hcu_fix"]["profile"], kernel["hcu_fix"]["audit"]) == ("hcu", "passed")
    assert not is_irreducible(kernel["final_ir"], "llvm18")
    assert "llvm.donothing" not in kernel["llir"]
    # LLVM 18 would take an intrinsic that it does not know for an external function. One comes with
    # stock's assert, from AMD's library.
    unknown = set(re.findall(r"(llvm\.\S+)@gotpcrel", kernel["amdgcn"]))
    assert unknown <= ({"llvm.amdgcn.readfirstlane.i64"} if "__ockl_" in kernel["llir"] else set())
    assert outcomes(name, kernel, schedules=2, strict_release=True) == {"ok"}


@pytest.mark.parametrize("name", VOLATILE)
def test_hcu_volatile_reaches_the_machine_code(hcu, name):
    uncached_load = re.compile(r"^\s*\w+_load_\w+ .* glc", re.MULTILINE)
    assert not uncached_load.search(hcu["stock"][name]["amdgcn"])
    assert uncached_load.search(hcu["repaired"][name]["amdgcn"])


def test_hcu_machine_code_from_llvm_18_hangs_as_stock_and_ends_repaired(stand_in):
    done = support.cli("repro", "--json", "--schedules", 2, env=stand_in("hcu"))
    assert done.returncode == 0, done.stderr
    pairs = [(row["stock"], row["fixed"]) for row in json.loads(done.stdout)]
    assert pairs == [("deadlock", "ok"), ("deadlock", "ok"), ("ok", "ok")]


def test_hcu_own_knob_forbids_buffer_atomics(stand_in, hcu):
    name = "work_queue_scalar_items"
    without = flagtree.build(stand_in("hcu") | {"AMDGCN_USE_BUFFER_ATOMICS": "0"}, HCU, repaired=[name])
    assert "buffer_atomic" in hcu["repaired"][name]["amdgcn"]
    assert "buffer_atomic" not in without["repaired"][name]["amdgcn"]
    assert not is_irreducible(without["repaired"][name]["final_ir"], "llvm18")


@pytest.mark.parametrize("name", MERGED)
def test_metax_stock_is_broken_by_mlir_opt_alone(metax, name):
    kernel = metax["stock"][name]
    translate = [support.dependency("mlir19") / "bin/mlir-translate", "-mlir-to-llvmir"]
    text = older_llvm.for_mlir_19(kernel["mlir"])
    unmerged = support.pipe(text, *translate).stdout
    assert not is_irreducible(unmerged, "mlir19")
    assert is_irreducible(kernel["llir"], "mlir19") and is_irreducible(kernel["final_ir"], "mlir19")


@pytest.mark.parametrize("name", METAX_CASES)
def test_metax_repair_survives_mlir_opt_19(metax, name):
    kernel = metax["repaired"][name]
    assert kernel.get("error") is None
    assert (kernel["hcu_fix"]["profile"], kernel["hcu_fix"]["fallback"]) == ("portable", None)
    assert not is_irreducible(kernel["llir"], "mlir19")
    assert not is_irreducible(kernel["final_ir"], "mlir19")
    assert outcomes(name, kernel, schedules=2) == {"ok"}


@pytest.mark.parametrize("name", METAX_CASES)
def test_metax_repair_adds_nothing_of_amds(metax, name):
    """In the TTGIR that its lowering gets. That lowering is AMD's here, and adds some of its own."""
    assert not re.search(r"amdgcn|rocdl\.|amdg\.", metax["repaired"][name]["lowered_ttgir"])


POLLS = [
    *(f"plain:{dtype}:gpu" for dtype in ("int32", "int64", "float16", "float32", "float64")),
    *(f"plain:int32:{scope}" for scope in ("cta", "sys")),
    "masked:int32:gpu",
    "folded:int32:gpu",
]
RELAXED = "relaxed:int32:gpu"


@pytest.fixture(scope="module")
def ppu(stand_in):
    return flagtree.build(stand_in("ppu") | STRICT, PPU, [*POLLS, RELAXED], [*POLLS, RELAXED])


@pytest.mark.parametrize("name", POLLS)
def test_ppu_acquire_poll_stays_an_atomic(ppu, name):
    scope = name.rpartition(":")[2]
    stock, repaired = (ppu[build][name]["hgbin"] for build in ("stock", "repaired"))
    assert f"ld.global.{scope}.acquire" in stock and "atom." not in stock
    assert f"atom.global.{scope}.acq_rel.add" in repaired and ".acquire" not in repaired


def test_ppu_zero_that_appears_only_after_folding(ppu):
    kernel = ppu["stock"]["folded:int32:gpu"]
    constant_zero = re.compile(r"atomic_rmw add, acquire, gpu, %\w+, %c0_i32")
    assert not constant_zero.search(kernel["source"]) and constant_zero.search(kernel["ttgir"])


def test_ppu_relaxed_poll_works_there_and_is_left_alone(ppu):
    assert ppu["repaired"][RELAXED]["hgbin"] == ppu["stock"][RELAXED]["hgbin"]


def test_the_ppu_profile_on_nvidia_assembles():
    with support.environment(TRITON_HCU_FIX="strict", TRITON_HCU_FIX_PROFILE="nvidia=ppu"):
        repaired = support.compile_case("poll_add_in_loop_condition", "sm90")
    default = support.compile_case("poll_add_in_loop_condition", "sm90")
    assert "ld.global.gpu.acquire" in default.asm["ptx"]
    assert "ld.global.gpu.acquire" not in repaired.asm["ptx"] and repaired.asm["cubin"]


def test_another_backend_is_left_alone_until_it_is_given_a_profile(stand_in):
    environment = stand_in("metax", name="acme")
    default = flagtree.build(environment, METAX, repaired=[POLL])["repaired"][POLL]
    assert default["hcu_fix"] is None and is_irreducible(default["llir"], "mlir19")
    environment |= {"TRITON_HCU_FIX_PROFILE": "acme=portable", **STRICT}
    given = flagtree.build(environment, METAX, repaired=[POLL])["repaired"][POLL]
    assert given["hcu_fix"]["profile"] == "portable" and not is_irreducible(given["llir"], "mlir19")


@pytest.mark.parametrize("variables", [{}, {"TRITON_BACKENDS_IN_TREE": "1"}, {"FLAGTREE_BACKEND": "hcu"}])
def test_the_stand_in_really_skips_the_entry_point(stand_in, variables):
    code = (
        "import triton; from triton.backends.compiler import GPUTarget as T;"
        "key = triton.compiler.make_backend(T('hip', 'gfx936', 64)).hash();"
        "print(*triton.backends.backends, '-hcu_fix-' in key)"
    )
    done = support.python("-c", code, env=stand_in("hcu") | variables)
    assert (done.stdout, done.stderr) == ("hcu True\n", "")

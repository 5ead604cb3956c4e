"""What vendors' sources do and stock's does not, imitated: each breaks a kernel, and the plugin mends it."""

import re
import sys
from types import SimpleNamespace

import flagtree
import pytest
import support
import triton
from assembled import outcomes
from quirks import QUIRKS
from triton_hcu_fix._hosts import adapters
from triton_hcu_fix._repair import bare_barriers

HCU, METAX, PPU = ["hip", "gfx936", 64], ["maca", 80, 64], ["ppu", 80, 32]
STRICT = {"TRITON_HCU_FIX": "strict"}
POLL = "poll_add_u32_late_arrival"
BACKEND = triton.backends.backends["amd"].compiler
METAX_FAULTS = ["small_atomic", "small_claim", "product_after_acquire", "repeated_pointers"]


@pytest.fixture(scope="module")
def old_metax(stand_in):
    return flagtree.build(stand_in("old_metax") | STRICT, METAX, METAX_FAULTS, QUIRKS)


@pytest.mark.parametrize("name", METAX_FAULTS)
def test_metax_stock_fails(old_metax, name):
    assert outcomes(name, old_metax["stock"][name]) != {"ok"}


@pytest.mark.parametrize("name", QUIRKS)
def test_metax_repaired_is_right(old_metax, name):
    kernel = old_metax["repaired"][name]
    assert outcomes(name, kernel) == {"ok"}
    assert (kernel["hcu_fix"]["profile"], kernel["hcu_fix"]["fallback"]) == ("portable", None)


def test_ppu_prints_a_layout_that_no_parser_reads(stand_in):
    names = ["product_after_acquire", "product_and_histogram"]
    builds = flagtree.build(stand_in("ppu") | STRICT, PPU, names, names)
    waiting, harmless = (builds["repaired"][name] for name in names)
    assert re.search(r"^#mma = .*\]\}>, vecSize = 2\}>$", waiting["ttgir"], re.MULTILINE)
    assert "ld.global.gpu.acquire" in builds["stock"][names[0]]["hgbin"]
    assert ".acquire" not in waiting["hgbin"] and "mma.sync" in waiting["hgbin"]
    assert harmless["hgbin"] == builds["stock"][names[1]]["hgbin"]


@pytest.mark.parametrize("profile", ["hcu", "portable", "ppu"])
def test_flagtree_puts_no_barrier_between_two_atomics(stand_in, profile):
    name = "summed_tickets"
    variables = {"STAND_IN_TLE": "1", "TRITON_HCU_FIX_PROFILE": f"hcu={profile}", **STRICT}
    builds = flagtree.build(stand_in("hcu") | variables, HCU, [name], [name])
    assert "wrong" in outcomes(name, builds["stock"][name])
    assert outcomes(name, builds["repaired"][name]) == {"ok"}


@pytest.mark.parametrize("host", ["old_hcu", "das"])
def test_hygons_older_builds_are_known_and_repaired(stand_in, host):
    names = ["small_atomic", "volatile_flags"]
    builds = flagtree.build(stand_in(host) | STRICT, ["hip", "gfx90a", 64], names, names)
    for name in names:
        assert outcomes(name, builds["stock"][name]) != {"ok"}
        assert outcomes(name, builds["repaired"][name]) == {"ok"}
    assert builds["vendor"] == "Hygon HCU"


@pytest.mark.parametrize("arch, kibibytes", [("gfx936", 64), ("gfx946", 160), ("gfx92a", 64)])
def test_the_size_of_lds(arch, kibibytes):
    assert adapters.for_target(support.gpu_target(arch)).target.lds_limit == kibibytes << 10


def test_only_a_barrier_with_no_fence_before_it_gets_a_wait():
    barrier = "  tail call void @llvm.amdgcn.s.barrier(), !dbg !7"
    fenced = ['  fence syncscope("workgroup") release', barrier]
    lines = bare_barriers.await_lds(
        "\n".join([*fenced, "  store i32 0, ptr addrspace(3) null", barrier])
    ).split("\n")
    assert lines[:2] == fenced and "s_waitcnt lgkmcnt(0)" in lines[3] and lines[4:] == [barrier]


def test_a_second_attempt_gets_the_raw_sources_that_the_first_used_up(fresh, monkeypatch):
    pending, lower, lowerings = {"kernel": "source"}, BACKEND.make_llir, []
    store = SimpleNamespace(_PENDING_RAW_SOURCES=pending)
    monkeypatch.setitem(sys.modules, "triton.experimental.tle.raw.source_store", store)
    monkeypatch.setattr("triton_hcu_fix._hosts.probes._found", {})

    def make_llir(module, *rest):
        lowerings.append(pending.pop("kernel"))
        if len(lowerings) == 2:  # The first was the probe's.
            raise RuntimeError("the vendor's compiler gave up")
        return lower(module, *rest)

    monkeypatch.setattr(BACKEND, "make_llir", staticmethod(make_llir))
    assert support.compile_case(POLL).metadata.hcu_fix["profile"] == "portable"
    assert (lowerings, pending) == (["source"] * 3, {})

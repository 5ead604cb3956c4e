"""The contract's rule 7, on every published kernel that synchronises and every correct case."""

import functools
import re

import pytest
import support
from published import SYNCHRONISING
from published.machine_code import accesses, resources

pytestmark = pytest.mark.filterwarnings("ignore:.* deprecated:UserWarning")  # Triton, of FlagGems' style.

#: Stock has no build of these to compare with.
NOT_ON_STOCK = {
    "cas_retry_f32_multiply": support.ARCHS,
    "wide_cas_claim_sys": support.ARCHS,
    "xchg_unused": ("gfx942",),
}
#: Their pipelined loops hold a volatile load or an acquire.
MUST_LOSE_PIPELINE = ("flatten_volatile_operand", "volatile_in_pipelined_range")
#: The bytes of the value that is handed over, where stock's LDS has no room for it.
SHARED = {
    "scatter_multiply": 4 * 128,
    "radix_select_rounds": 4 * 16,
    "division_steers_poll": 4 * 128,
    "uniform_volatile_scalar": 4,
    "unshared_volatile_index_of_wait": 4,
}
TARGETS = [
    (name, arch)
    for arch in (support.ARCHS if support.full() else support.ARCHS[:1])
    for name in (*SYNCHRONISING, *support.CORRECT_CASES)
    if arch not in NOT_ON_STOCK.get(name, ())
]


@functools.cache
def builds(name, arch):
    build = (
        SYNCHRONISING[name].compile
        if name in SYNCHRONISING
        else functools.partial(support.compile_case, name)
    )
    with support.stock():
        stock = build(arch)
    with support.environment(TRITON_HCU_FIX="strict"):
        return stock, build(arch)


def widest(compiled, kind):
    return max((width for each, width in accesses(compiled) if each == kind), default=0)


def pipelined_buffers(compiled):
    """The pipeliner alone makes a buffer that is empty at first."""
    return len(re.findall(r"ttg\.local_alloc +:", compiled.asm["ttgir"]))


@pytest.mark.parametrize(("name", "arch"), TARGETS)
def test_the_repair_costs_only_what_the_contract_needs(name, arch):
    stock, repaired = builds(name, arch)
    for kind in ("load", "store"):  # LLVM may have forwarded a store to the only load.
        assert widest(repaired, kind) >= widest(stock, kind) or widest(repaired, kind) == 0
    assert name in MUST_LOSE_PIPELINE or pipelined_buffers(repaired) >= pipelined_buffers(stock)
    before, after = resources(stock), resources(repaired)
    assert after.spills <= before.spills
    assert after.occupancy >= before.occupancy
    assert after.lds <= max(before.lds, SHARED.get(name, 0))


@pytest.mark.parametrize("name", ["cv_gemm_amax", "call_hoist_gemm", "stream_k"])
def test_these_have_a_pipeline_to_keep(name):
    assert pipelined_buffers(builds(name, "gfx90a")[1]) == 2


def test_a_hint_on_a_ticket_keeps_its_accesses_wide():
    assert accesses(builds("hint_lost_ticket", "gfx90a")[1]) == {("load", 16): 4, ("store", 16): 4}

"""What the repair does, and does not do, to the code of published kernels."""

import dataclasses
import functools

import pytest
import support
from auditing import irreducible_loops
from published import ORDINARY, SYNCHRONISING
from published.machine_code import looping, resources

pytestmark = pytest.mark.filterwarnings("ignore:.* deprecated:UserWarning")  # Triton, of FlagGems' style.

#: Compiled for gfx942 as well. Doing so with all would double the time and add little.
ON_BOTH = ("mm", "softmax", "layer_norm", "attention", "sweep", "radix_scatter", "stream_k", "grid_barrier")


def targets(names):
    return [(name, arch) for name in names for arch in support.ARCHS if arch == "gfx90a" or name in ON_BOTH]


@functools.cache
def builds(name, arch):
    """Stock and repaired. `strict` raises if the repair falls short, or its audit finds anything."""
    kernel = (ORDINARY | SYNCHRONISING)[name]
    with support.stock():
        stock = kernel.compile(arch)
    with support.environment(TRITON_HCU_FIX="strict"):
        return stock, kernel.compile(arch)


@pytest.mark.parametrize(("name", "arch"), targets(ORDINARY))
def test_an_ordinary_kernel_keeps_stocks_bytes(name, arch):
    stock, repaired = builds(name, arch)
    assert repaired.hash != stock.hash, "both came from one cache entry, so this proves nothing"
    assert repaired.asm["hsaco"] == stock.asm["hsaco"]


@pytest.mark.parametrize(("name", "arch"), targets(["sweep", "sweep_cambricon", "radix_scatter"]))
def test_a_volatile_poll_stays_in_its_loop(name, arch):
    stock, repaired = builds(name, arch)
    bits = "glc" if arch == "gfx90a" else "sc0 sc1"

    def polls(kernel):
        return [line for line in looping(kernel.asm["amdgcn"]) if "_load_" in line and line.endswith(bits)]

    assert "load volatile" not in stock.asm["llir"] and not polls(stock)
    assert "load volatile" in repaired.asm["llir"] and polls(repaired)


@pytest.mark.parametrize(("name", "arch"), targets(SYNCHRONISING))
def test_no_loop_is_left_irreducible(name, arch):
    assert irreducible_loops(builds(name, arch)[1].asm["llir"]) == []


def test_an_irreducible_loop_would_be_seen():
    with support.stock():
        assert irreducible_loops(support.compile_case("poll_add_u32_late_arrival").asm["llir"])


@pytest.mark.parametrize(("name", "arch"), targets(SYNCHRONISING))
def test_the_repair_has_no_hidden_cost(name, arch):
    stock, repaired = map(resources, builds(name, arch))
    # Two waves hold each element of this one's CAS. Stock runs it in both, or gives one no result.
    # The repair runs it once, and hands the 128 results over.
    assert repaired.lds <= (4 * 128 if name == "scatter_multiply" else stock.lds)
    assert repaired.spills <= stock.spills
    assert repaired.occupancy >= stock.occupancy


def test_scatter_can_multiply_floats():
    types = {"*fp32": "src_strided inp out", "*i64": "index"}
    kernel = dataclasses.replace(SYNCHRONISING["scatter_multiply"], types=types)
    with support.stock(), pytest.raises(RuntimeError, match="PassManager"):
        kernel.compile()
    assert "_atomic_cmpswap" in kernel.compile().asm["amdgcn"]

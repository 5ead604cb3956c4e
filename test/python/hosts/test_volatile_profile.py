"""Moore Threads gets the `volatile` profile, which repairs volatile loads and leaves atomics alone."""

import pytest
import support
import toys
from assembled import outcomes

pytestmark = [pytest.mark.usefixtures("fresh"), pytest.mark.filterwarnings("error:triton-hcu-fix")]


@pytest.fixture(autouse=True)
def _mthreads(monkeypatch):
    toys.install(monkeypatch, "mthreads")


def run(name, compiled):
    return outcomes(name, {"amdgcn": compiled.asm["amdgcn"], "shared": compiled.metadata.shared}, 4)


def test_a_volatile_wait_is_repaired():
    name = "volatile_i64_relay"
    repaired = support.compile_case(name)
    assert repaired.metadata.hcu_fix["profile"] == "volatile"
    assert run(name, repaired) == {"ok"}
    with support.stock():
        assert run(name, support.compile_case(name)) - {"ok"}


def test_a_kernel_with_only_atomics_compiles_to_stocks_bytes():
    """The toy has AMD's lowering, whose fault this profile only warns of."""
    name = "poll_add_u32_late_arrival"
    with pytest.warns(RuntimeWarning, match="not fully repaired: irreducible-loop"):
        compiled = support.compile_case(name)
    assert (compiled.metadata.hcu_fix["profile"], compiled.metadata.hcu_fix["repairs"]) == ("volatile", [])
    with support.stock():
        assert support.compile_case(name).asm["hsaco"] == compiled.asm["hsaco"]
    with support.environment(TRITON_HCU_FIX_PROFILE="mthreads=portable"):
        assert support.compile_case(name).asm["hsaco"] != compiled.asm["hsaco"]

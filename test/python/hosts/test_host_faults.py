"""The faults that FlagTree's HCU and MetaX 3.6 compilers have shown, and some that an unread pass may have.

The tests show that the stand-in has the fault, and that the repaired kernel is right all the same.
"""

import re

import flagtree
import pytest
from assembled import outcomes

HCU, METAX = ["hip", "gfx936", 64], ["maca", 80, 64]
STRICT = {"TRITON_HCU_FIX": "strict"}

#: Each case's worst outcome as stock. Where that is "ok", only a repair that trusts the host goes wrong.
ON_HCU = {
    "volatile_then_small_atomic": "ok",
    "ticket_then_small_atomic": "wrong",
    "small_atomic_then_sum": "wrong",
    "signed_max_rows_of_four": "wrong",
}
ON_METAX = {
    "volatile_scale_then_dot": "ok",
    "plain_scale_then_dot_then_lock": "ok",
    "full_lds_scale_in_loop": "ok",
    "division_steers_poll": "wrong",
    "gluon_slice_add": "wrong",
    "call_between_scalar_atomics": "deadlock",
}
METAX_CANNOT_COMPILE = ["cas_two_each", "f16_add_row"]


def assert_right(name, kernel, profile):
    assert outcomes(name, kernel) == {"ok"}
    assert (kernel["hcu_fix"]["profile"], kernel["hcu_fix"]["fallback"]) == (profile, None)


def worst(name, kernel):
    return max(outcomes(name, kernel), key=lambda outcome: outcome != "ok")


@pytest.fixture(scope="module")
def hcu(stand_in):
    return flagtree.build(stand_in("hcu") | STRICT, HCU, ON_HCU, ON_HCU)


@pytest.fixture(scope="module")
def metax(stand_in):
    """Not strict, since a scope that is narrowed draws a warning."""
    names = [*ON_METAX, *METAX_CANNOT_COMPILE]
    return flagtree.build(stand_in("metax"), METAX, [*names, "sum_then_product"], names)


@pytest.mark.parametrize("name", ON_HCU)
def test_on_hcu(hcu, name):
    assert worst(name, hcu["stock"][name]) == ON_HCU[name]
    assert_right(name, hcu["repaired"][name], "hcu")


@pytest.mark.parametrize("name", ON_METAX)
def test_on_metax(metax, name):
    assert worst(name, metax["stock"][name]) == ON_METAX[name]
    assert_right(name, metax["repaired"][name], "portable")


def test_metax_overwrites_even_its_own_values_in_lds(metax):
    assert worst("sum_then_product", metax["stock"]["sum_then_product"]) == "wrong"


def test_a_kernel_that_fills_lds_still_fits_though_no_limit_is_known(metax):
    stock, repaired = (metax[build]["full_lds_scale_in_loop"] for build in ("stock", "repaired"))
    assert repaired["shared"] <= stock["shared"] == 64 << 10


@pytest.mark.parametrize("name", METAX_CANNOT_COMPILE)
def test_an_atomic_that_metax_cannot_compile(metax, name):
    assert metax["stock"][name].get("error")
    assert_right(name, metax["repaired"][name], "portable")


def test_the_system_scope_is_kept_or_warned_of(metax):
    name = "call_between_scalar_atomics"
    stock, repaired = (metax[build][name] for build in ("stock", "repaired"))

    def narrowed(kernel):
        return re.findall(r'= atomicrmw .*syncscope\("agent"\)', kernel["llir"])

    assert len(narrowed(stock)) == 3
    warnings = " ".join(repaired["hcu_fix"]["warnings"])
    assert not narrowed(repaired) or ("sys" in warnings and re.search(rf"{name}\.py:\d+", warnings))


def test_the_first_report_is_cured_though_the_final_compiler_takes_no_assembly(stand_in):
    name = "scalar_atomic_poll"
    builds = flagtree.build(stand_in("metax") | STRICT | {"STAND_IN_NO_ASSEMBLY": "1"}, METAX, [name], [name])
    assert "deadlock" in outcomes(name, builds["stock"][name])
    assert outcomes(name, builds["repaired"][name]) == {"ok"}
    assert builds["repaired"][name]["hcu_fix"]["profile"] == "portable"


@pytest.mark.parametrize(
    ("careless", "name"),
    [
        ("ttir:hoist", "count_under_lock"),
        ("ttir:merge", "read_then_count"),
        ("ttgir:copy", "count_under_lock"),
        ("ttgir:sink", "snapshot_under_lock"),
        pytest.param("ttgir:hoist", "count_under_lock", marks=pytest.mark.full),
        pytest.param("ttgir:merge", "read_then_count", marks=pytest.mark.full),
        pytest.param("ttir:copy", "count_under_lock", marks=pytest.mark.full),
        pytest.param("ttir:sink", "snapshot_under_lock", marks=pytest.mark.full),
    ],
)
def test_a_pass_that_takes_a_load_out_of_its_lock(stand_in, tmp_path, careless, name):
    variables = {"STAND_IN_PASS": careless, "TRITON_CACHE_DIR": str(tmp_path), **STRICT}
    builds = flagtree.build(stand_in("hcu") | variables, HCU, [name], [name])
    assert "wrong" in outcomes(name, builds["stock"][name])
    assert outcomes(name, builds["repaired"][name]) == {"ok"}
    assert builds["repaired"][name]["hcu_fix"]["profile"] == "hcu"


def test_with_no_such_pass_stock_keeps_those_loads_in_place(stand_in):
    names = ["count_under_lock", "read_then_count", "snapshot_under_lock"]
    builds = flagtree.build(stand_in("hcu"), HCU, names)["stock"]
    assert [outcomes(name, builds[name]) for name in names] == [{"ok"}] * 3

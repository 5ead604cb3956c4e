"""The variables: what they choose, how they refuse nonsense, and their place in the cache key."""

import dataclasses
import warnings

import pytest
import support
import triton
from triton.compiler.compiler import make_backend
from triton_hcu_fix._hosts import adapters
from triton_hcu_fix._support import settings as _settings
from triton_hcu_fix._support.errors import InputError, RepairError

POLL = "poll_add_u32_late_arrival"
pytestmark = pytest.mark.usefixtures("fresh")


def key(arch="gfx90a", **variables):
    with support.environment(**variables):
        return make_backend(support.gpu_target(arch)).hash()


@pytest.mark.parametrize(
    "arch, choice, profile",
    [
        ("gfx90a", "", "hcu"),
        ("gfx942", "", "hcu"),
        ("gfx1100", "", "portable"),
        ("sm90", "", "off"),
        ("gfx90a", "amd=portable", "portable"),
        ("gfx90a", " NVIDIA = ppu , amd=off,", "off"),
        ("sm90", "amd=portable,nvidia=ppu", "ppu"),
        ("sm90", "nvidia=hcu", "portable"),
        ("gfx1100", "amd=hcu", "portable"),
    ],
)
def test_profile_in_force(arch, choice, profile):
    with support.environment(TRITON_HCU_FIX_PROFILE=choice):
        assert adapters.for_target(support.gpu_target(arch)).profile == profile
        with support.stock():
            assert adapters.for_target(support.gpu_target(arch)).profile == "off"


def test_every_setting_is_in_the_cache_key():
    keys = [
        key(),
        key(TRITON_HCU_FIX="0"),
        key(TRITON_HCU_FIX="strict"),
        key(TRITON_HCU_FIX_PROFILE="amd=portable"),
        key(TRITON_HCU_FIX_SKIP="a"),
        key(TRITON_HCU_FIX_SKIP="a,b"),
        key(TRITON_HCU_FIX_WATCHDOG="1000"),
        key(TRITON_HCU_FIX_WATCHDOG="1001"),
        key(AMDGCN_USE_BUFFER_ATOMICS="0"),
    ]
    assert len(set(keys)) == len(keys)
    assert key(TRITON_HCU_FIX="1", TRITON_HCU_FIX_SKIP="b, a") == keys[5]
    assert key(TRITON_HCU_FIX_LOG="1") == keys[0]
    assert key(TRITON_HCU_FIX_WATCHDOG=" 0 ") == key(TRITON_HCU_FIX_WATCHDOG="") == keys[0]


def test_a_backend_that_is_left_alone_keeps_stocks_key():
    assert key("sm90") == key("sm90", TRITON_HCU_FIX="0") != key("sm90", TRITON_HCU_FIX_PROFILE="nvidia=ppu")
    assert key(TRITON_HCU_FIX="0") == str(support.gpu_target("gfx90a"))


def test_a_cache_warmed_by_stock_does_not_serve_stock():
    with support.stock():
        stock = support.compile_case(POLL)
    repaired = support.compile_case(POLL)
    assert repaired.asm["hsaco"] != stock.asm["hsaco"]
    assert repaired.metadata.hcu_fix["repairs"]
    assert not hasattr(stock.metadata, "hcu_fix")
    assert support.compile_case(POLL).metadata.hcu_fix == repaired.metadata.hcu_fix


def test_nvidia_is_unchanged_by_default(monkeypatch):
    monkeypatch.setenv("TRITON_ALWAYS_COMPILE", "1")
    default = support.compile_case("producer_consumer_payload", "sm90")
    with support.stock():
        stock = support.compile_case("producer_consumer_payload", "sm90")
    assert (default.asm, default.metadata) == (stock.asm, stock.metadata)


@pytest.mark.parametrize("skip, skipped", [("other, kernel", True), ("kern,kernel2", False)])
def test_skip_exempts_kernels_by_their_whole_name(skip, skipped):
    with support.stock():
        stock = support.compile_case("volatile_vector_all_gather")
    with support.environment(TRITON_HCU_FIX="strict", TRITON_HCU_FIX_SKIP=skip):
        kernel = support.compile_case("volatile_vector_all_gather")
    assert (kernel.asm["hsaco"] == stock.asm["hsaco"]) == skipped
    assert (kernel.metadata.hcu_fix["profile"] == "off") == skipped


BAD_VALUES = [
    ("TRITON_HCU_FIX", "off", "must be 1, 0 or strict, not 'off'"),
    ("TRITON_HCU_FIX", "\x1b[2J", r"not '\\x1b\[2J'"),
    ("TRITON_HCU_FIX_PROFILE", "portable", "takes backend=profile"),
    ("TRITON_HCU_FIX_PROFILE", "amd=fast", "among hcu, portable, ppu, volatile, off, not 'amd=fast'"),
    ("TRITON_HCU_FIX_PROFILE", "=ppu", "takes backend=profile"),
    ("TRITON_HCU_FIX_LOG", "yes", "must be 1 or 0, not 'yes'"),
    *(
        ("TRITON_HCU_FIX_WATCHDOG", bad, "a number of polls")
        for bad in ("on", "-1", "1e6", "2147483648", "²")
    ),
]


@pytest.mark.parametrize(
    "variable, value, message", [*BAD_VALUES, ("TRITON_HCU_FIX_PROFILE", "hygon=hcu", "backend 'hygon'")]
)
def test_a_bad_value_warns_once_and_still_repairs(variable, value, message):
    expected = key()
    with pytest.warns(RuntimeWarning, match=f"{variable}.*{message}") as caught:
        assert key(**{variable: value}) == key(**{variable: value}) == expected
    assert len(caught) == 1


@pytest.mark.parametrize("variable, value, message", BAD_VALUES)
def test_a_command_refuses_a_bad_value(variable, value, message):
    with support.environment(**{variable: value}), pytest.raises(InputError, match=message):
        _settings.validated()


def test_a_bad_profile_is_an_error_under_strict():
    with pytest.raises(RepairError, match="amd=fast"):
        key(TRITON_HCU_FIX="strict", TRITON_HCU_FIX_PROFILE="amd=fast")


def test_one_setting_can_serve_a_mixed_fleet():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert key(TRITON_HCU_FIX_PROFILE="metax=off,ppu=portable") == key()


def test_a_registered_subclass_is_repaired_once(monkeypatch):
    stock = triton.backends.backends["amd"]

    class Tuned(stock.compiler):
        def add_stages(self, stages, options, language):
            super().add_stages(stages, options, language)

    expected_key, expected = key(), support.compile_case(POLL)
    monkeypatch.setitem(triton.backends.backends, "amd", dataclasses.replace(stock, compiler=Tuned))
    monkeypatch.setenv("TRITON_ALWAYS_COMPILE", "1")
    kernel = support.compile_case(POLL)
    assert key() == expected_key
    assert (kernel.asm["hsaco"], kernel.metadata.hcu_fix) == (
        expected.asm["hsaco"],
        expected.metadata.hcu_fix,
    )


def test_a_change_after_the_key_is_made_does_not_reach_that_compile(monkeypatch):
    backend = triton.backends.backends["amd"].compiler
    add_stages = backend.add_stages

    def as_if_by_another_thread(*arguments):
        with support.stock():
            add_stages(*arguments)

    monkeypatch.setattr(backend, "add_stages", as_if_by_another_thread)
    assert support.compile_case(POLL).metadata.hcu_fix["repairs"]


@pytest.mark.parametrize("distribution, profile", [("3.5.0+ppu2.0.0.oe", "ppu"), ("3.5.0+git1234", "off")])
def test_a_triton_built_for_ppu_under_nvidias_name(monkeypatch, tmp_path, distribution, profile):
    (tmp_path / f"triton-{distribution}.dist-info").mkdir()
    monkeypatch.setattr(triton, "__file__", str(tmp_path / "triton/__init__.py"))
    assert adapters.for_target(support.gpu_target("sm80")).profile == profile


def test_a_backend_of_another_shape_is_not_disturbed():
    class Odd(triton.backends.compiler.BaseBackend):
        def __init__(self):
            pass

        def hash(self):
            return 7

        def add_stages(self, stages, options):
            stages["binary"] = print

        @staticmethod
        def pack_metadata(metadata):
            return metadata

    Odd.__abstractmethods__ = frozenset()
    stages = {}
    Odd().add_stages(stages, None)
    assert (Odd().hash(), stages, Odd.pack_metadata("same")) == (7, {"binary": print}, "same")

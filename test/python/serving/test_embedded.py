"""Binaries inside C++ code cannot be compiled again, so loading a stale one warns. No C++ is built here."""

import pytest

LOADERS = ["load_package", "load_library"]


def test_a_model_compiled_before_the_install_warns_or_raises(job):
    job("save_model", mode="0")
    package, library = job(*LOADERS).warnings
    assert "package was compiled without this plugin" in package and "To rebuild it" in package
    assert "library model.so was compiled without this plugin" in library
    for loader in LOADERS:
        assert "unrepaired and may hang" in job(loader, mode="strict", fails=True).error
    assert not job(*LOADERS, mode="0").warnings
    assert not job(*LOADERS, TRITON_HCU_FIX_PROFILE="amd=off").warnings


def test_a_rebuilt_model_loads_quietly_until_the_settings_change(job):
    job("save_model")
    for loader in LOADERS:
        done = job(loader, mode="strict", TRITON_HCU_FIX_LOG="1")
        assert not done.warnings and "loaded kernel triton_spl_fused_cumsum_0, profile hcu" in done.log[0]
        assert "under other settings" in job(loader, TRITON_HCU_FIX_WATCHDOG="9").warnings[0]


def test_a_model_repeats_its_kernels_warnings(job):
    (warning,) = job("save_unrepairable_model").warnings
    assert job("load_package").warnings == [warning]
    assert warning in job("load_library", mode="strict", fails=True).error


@pytest.mark.full
def test_a_model_that_holds_a_passing_fallback_asks_to_be_rebuilt(job, tmp_path):
    job("disk_is_full", "save_model", TRITON_CACHE_DIR=str(tmp_path / "triton"))
    rebuild, cause = job("load_package").warnings
    assert "To rebuild it" in rebuild and "No space left on device" in cause


def test_a_cpp_wrapper_graph_saved_before_the_install_warns(job):
    job("cpp_graph", "aot", mode="0")
    assert "cpp_wrapper graph was compiled without this plugin" in job("aot").warnings[0]


@pytest.mark.full
def test_a_cpp_wrapper_graph_is_cached_unless_it_holds_a_passing_fallback(job, tmp_path):
    cache = {"TRITON_CACHE_DIR": str(tmp_path / "triton")}
    assert job("disk_is_full", "cpp_graph", "compile_scan", **cache).builds == {"stock"}
    for is_cached in False, True:
        done = job("cpp_graph", "compile_scan", **cache)
        assert (done.graph_cache_hit, done.warnings) == (is_cached, [])

"""No cache of torch.compile's, or built on it, serves a binary from before the install or other settings."""

import pytest

REBUILD = "delete it, and compile and save the model again"


def test_the_graph_cache_follows_the_settings(job):
    def hits(*steps, **options):
        return job(*steps, "compile_view", **options).graph_cache_hit

    assert [hits(mode="0"), hits(), hits(TRITON_HCU_FIX_LOG="1"), hits(mode="0")] == [
        False,
        False,
        True,
        True,
    ]
    assert not hits(mode="strict")
    assert not hits(TRITON_HCU_FIX_PROFILE="amd=portable")
    assert not hits(TRITON_HCU_FIX_SKIP="kernel")
    assert not hits("stock_system_key", TRITON_HCU_FIX_WATCHDOG="9")
    assert hits("stock_system_key", "stock_graph_key", TRITON_HCU_FIX_WATCHDOG="8"), "only we made it miss"


def test_a_servers_cache_misses_after_the_install(job):
    assert job("serve", mode="0").builds == {"stock"}
    unguarded = job("stock_system_key", "stock_bundler", "serve")
    assert (unguarded.file_loaded, unguarded.builds) == (True, {"stock"})
    assert "Inductor has loaded a saved kernel that was compiled without" in unguarded.warnings[0]

    first, second = job("serve"), job("serve", TRITON_HCU_FIX_LOG="1")
    assert (first.file_loaded, first.builds, first.warnings) == (False, {"repaired"}, [])
    assert (second.file_loaded, second.builds, second.warnings) == (True, {"repaired"}, [])
    assert second.launchers == {"static"} and f"pid {second.pid} loaded kernel triton_" in second.log[0]


@pytest.mark.full
def test_the_mega_cache_misses_after_the_install(job):
    job("mega", mode="0")
    assert job("mega", mode="0", elsewhere=True).graph_cache_hit
    done = job("mega", mode="strict", elsewhere=True)
    assert (done.graph_cache_hit, done.builds, done.warnings) == (False, {"repaired"}, [])


@pytest.mark.parametrize("kind", ["aot", pytest.param("standalone", marks=pytest.mark.full)])
def test_a_file_saved_before_the_install_is_named_and_its_kernel_repaired(job, kind):
    job(kind, mode="0")
    assert job("stock_bundler", kind, elsewhere=True).builds == {"stock"}

    done = job(kind, elsewhere=True)
    assert (done.file_loaded, done.builds) == (True, {"repaired"})
    (warning,) = done.warnings
    assert "holds kernel triton_spl_fused_cumsum_0 unrepaired" in warning and REBUILD in warning

    strict = job(kind, mode="strict", elsewhere=True, fails=True)
    assert REBUILD in strict.error and not strict.loaded


def test_a_file_whose_kernels_need_no_repair_still_loads_under_strict(job):
    job("aot_add_one", mode="0")
    done = job("aot_add_one", mode="strict", elsewhere=True)
    assert done.file_loaded and done.loaded and all(each["record"] for each in done.loaded)


def test_a_file_saved_under_other_settings_follows_the_present_ones(job):
    job("aot")
    for options, build in [
        ({"mode": "strict"}, "repaired"),
        ({"mode": "0"}, "stock"),
        ({"TRITON_HCU_FIX_WATCHDOG": "1000"}, "watched"),
    ]:
        done = job("aot", elsewhere=True, **options)
        assert (done.file_loaded, done.builds, done.warnings) == (True, {build}, [])


def test_a_fallback_after_a_full_disk_stays_in_no_cache(job, tmp_path):
    cache = {"TRITON_CACHE_DIR": str(tmp_path / "triton")}
    unlucky = job("disk_is_full", "compile_scan", **cache)
    assert unlucky.builds == {"stock"} and "No space left on device" in unlucky.warnings[0]
    healthy = job("compile_scan", **cache)
    assert (healthy.graph_cache_hit, healthy.builds, healthy.warnings) == (True, {"repaired"}, [])


@pytest.mark.full
def test_a_fallback_that_took_the_place_of_a_saved_kernels_binary_is_not_served(job, tmp_path):
    job("compile_scan")
    cache = {"TRITON_CACHE_DIR": str(tmp_path / "triton")}
    job("disk_is_full", "compile_scan", elsewhere=True, **cache)
    done = job("compile_scan", **cache)
    assert (done.graph_cache_hit, done.builds) == (True, {"repaired"})

"""Inductor's compile workers repair under the parent's settings, and the parent gives their warnings."""

import pytest


def test_a_workers_warning_reaches_the_user_and_again_from_the_cache(job):
    first, second = (job("workers", "compile_publish", TRITON_HCU_FIX_LOG="1") for _ in range(2))
    assert (first.graph_cache_hit, second.graph_cache_hit) == (False, True)
    for done in first, second:
        (warning,), (line,) = done.warnings, done.log
        assert "kernel publish is not fully repaired" in warning
        assert f"pid {done.pid} loaded kernel publish" in line


@pytest.mark.parametrize("launcher", ["static", pytest.param("triton", marks=pytest.mark.full)])
def test_a_worker_follows_a_setting_that_changed_after_it_started(job, launcher):
    choice = ["no_static_launcher"] if launcher == "triton" else []
    done = job(*choice, "workers", "watchdog", "compile_scan")
    assert (done.launchers, done.builds) == ({launcher}, {"watched"})


@pytest.mark.full
def test_a_workers_fallback_is_told_and_not_kept(job, tmp_path):
    cache = {"TRITON_CACHE_DIR": str(tmp_path / "triton")}
    unlucky = job("disk_is_full", "workers", "compile_scan", **cache)
    assert unlucky.builds == {"stock"} and "No space left on device" in unlucky.warnings[0]
    assert job("compile_scan", **cache).builds == {"repaired"}

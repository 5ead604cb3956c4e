"""The `hcu_sim` fixture, as a user's test suite sees it."""

import re
import textwrap
from pathlib import Path

import support

SUITE = f"""
    import sys
    import pytest

    def test_the_plugin_has_imported_nothing_heavy():
        assert not {{"numpy", "triton", "triton_hcu_fix.sim"}} & set(sys.modules)

    def test_default(hcu_sim):
        sys.path += {[str(Path(__file__).parent), str(Path(__file__).parents[1])]!r}
        from sim_kernels import launch_case
        launch_case("poll_add_u32_late_arrival")
        print("ran", hcu_sim.last.seed, hcu_sim.arch, hcu_sim.races)

    def test_default_of_an_own_device():
        from triton_hcu_fix import sim
        print("opened", sim.device())

    @pytest.mark.hcu_sim(schedules=2, seed=10, resident=1)
    def test_marked(hcu_sim):
        test_default(hcu_sim)
"""


def run_suite(folder, *options):
    (folder / "test_user.py").write_text(textwrap.dedent(SUITE))
    flags = ("-vs", "--strict-markers", "--tb=line", "-p", "triton_hcu_fix._pytest_plugin")
    # Other plugins, such as hypothesis's, would import NumPy.
    only_ours = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return support.python("-m", "pytest", *flags, *options, cwd=folder, env=only_ours).stdout


def test_a_test_repeats_over_schedules_with_its_markers_options(tmp_path):
    output = run_suite(tmp_path)
    assert re.findall(r"ran (\d+) gfx90a False", output) == list("01234567")
    assert re.findall(r"FAILED \S+::(\S+)", output) == ["test_marked[seed10]", "test_marked[seed11]"]
    assert "DeadlockError" in output and "2 failed, 10 passed" in output


def test_the_command_line_replays_one_schedule(tmp_path):
    output = run_suite(tmp_path, "-k", "default", "--hcu-seed", "123", "--hcu-arch", "gfx942", "--hcu-races")
    assert re.findall(r"ran \d+ \w+ \w+", output) == ["ran 123 gfx942 True"]
    assert "opened sim.device('gfx942', seed=123, races=True)" in output
    assert "1 of 2 passed tests launched no kernel on the executor" in output


def test_no_schedules_is_an_error_and_not_a_skip(tmp_path):
    assert "schedules must be a positive integer, not 0" in run_suite(tmp_path, "--hcu-schedules", "0")


def test_the_fixture_is_installed_with_the_package(hcu_sim, request):
    assert request.node.name.endswith(f"[seed{hcu_sim.seed}]")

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
    return run_pytest(folder, SUITE, "-vs", "--tb=line", *options).stdout


def run_pytest(folder, source, *options):
    (folder / "test_user.py").write_text(textwrap.dedent(source))
    flags = ("--strict-markers", "-p", "triton_hcu_fix._pytest_plugin")
    # Other plugins, such as hypothesis's, would import NumPy.
    only_ours = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return support.python("-m", "pytest", *flags, *options, cwd=folder, env=only_ours)


def test_a_test_repeats_over_schedules_with_its_markers_options(tmp_path):
    output = run_suite(tmp_path)
    assert re.findall(r"ran (\d+) gfx90a True", output) == list("01234567")
    assert re.findall(r"FAILED \S+::(\S+)", output) == ["test_marked[seed10]", "test_marked[seed11]"]
    assert "DeadlockError" in output and "2 failed, 10 passed" in output


def test_the_command_line_replays_one_schedule(tmp_path):
    output = run_suite(tmp_path, "-k", "default", "--hcu-seed", "123", "--hcu-arch", "gfx942", "--hcu-races")
    assert re.findall(r"ran \d+ \w+ \w+", output) == ["ran 123 gfx942 True"]
    assert "opened sim.device('gfx942', seed=123, races=True)" in output
    assert "1 of 2 passed tests launched no kernel on the executor" in output


def test_no_schedules_is_an_error_and_not_a_skip(tmp_path):
    assert "schedules must be a positive integer, not 0" in run_suite(tmp_path, "--hcu-schedules", "0")


RACY = f"""
    import sys
    sys.path += {[str(Path(__file__).parent), str(Path(__file__).parents[1])]!r}
    import numpy, sim_kernels

    def test_racy(hcu_sim):
        sim_kernels.increment_unlocked[(2,)](numpy.zeros(1, "int32"))
"""


def test_a_race_fails_with_its_cause_first_unless_that_is_turned_off(tmp_path):
    done = run_pytest(tmp_path, RACY, "--hcu-seed", "5")
    report = done.stdout.partition("test_racy[seed5] _")[2].splitlines()
    assert done.returncode == 1 and report[1].startswith("increment_unlocked has a data race")
    assert [line.rpartition("/")[2] for line in report if "File " in line] == [
        'test_user.py", line 7, in test_racy'
    ]
    assert "--hcu-seed 5" in report
    assert run_pytest(tmp_path, RACY, "--hcu-no-races").returncode == 0


def test_an_option_fails_a_session_that_launches_nothing(tmp_path):
    source = "def test_nothing(): pass"
    done = run_pytest(tmp_path, source, "--hcu-schedules", "2")
    assert done.returncode == 1 and "no test launched a kernel" in done.stdout
    assert run_pytest(tmp_path, source, "--hcu-schedules", "2", "--collect-only").returncode == 0
    assert run_pytest(tmp_path, source).returncode == 0


USUAL = """
    import sys
    import pytest, torch
    from helpers import HAS_CUDA, needs_gpu

    pytestmark = [
        pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"),
        pytest.mark.hcu_sim(schedules=1),
    ]

    def test_runs_in_module(hcu_sim): assert torch.ones(1, device="cuda").is_cuda

    def test_skips_with_no_fixture(): pass

    @needs_gpu
    def test_runs_shared_mark(hcu_sim): pass

    @pytest.mark.skipif(not HAS_CUDA, reason="")
    def test_runs_flag(hcu_sim): pass

    @pytest.mark.skipif("not torch.cuda.is_available()")
    def test_runs_string(hcu_sim): pass

    @pytest.mark.skipif(torch.cuda.device_count() < 2, reason="two GPUs")
    def test_skips_for_two(hcu_sim): pass

    @pytest.mark.skipif(not HAS_CUDA or sys.platform == "linux", reason="CUDA on Windows")
    def test_skips_for_another_reason(hcu_sim): pass
"""


def test_a_skip_for_lack_of_a_gpu_spares_tests_that_take_the_fixture(tmp_path):
    (tmp_path / "helpers.py").write_text(
        "import pytest, torch\nHAS_CUDA = torch.cuda.is_available()\n"
        "needs_gpu = pytest.mark.skipif(not HAS_CUDA, reason=f'{torch.__version__} has no card')\n"
    )
    (tmp_path / "test_whole.py").write_text(
        "import pytest\npytest.skip('no GPU', allow_module_level=True)\ndef test(hcu_sim): pass"
    )
    out = run_pytest(tmp_path, USUAL, "-v", "-p", "no:cacheprovider").stdout
    outcomes = re.findall(r"::test_(runs|skips)\S+ (\w+) ", out)
    assert sorted(outcomes) == [("runs", "PASSED")] * 4 + [("skips", "SKIPPED")] * 3, out
    named = re.findall(r"test_\w+(?=\[|\.py\n)", out.partition("skipped before hcu_sim")[2])
    assert named == ["test_whole", "test_skips_for_two", "test_skips_for_another_reason"]


def test_the_fixture_is_installed_with_the_package(hcu_sim, request):
    assert request.node.name.endswith(f"[seed{hcu_sim.seed}]")

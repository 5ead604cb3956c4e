"""`triton-hcu-fix run`."""

import argparse
import os
import textwrap
from pathlib import Path

import pytest
import support
from triton_hcu_fix._cli.run import configure

SCRIPT = Path(__file__).parent / "scripts" / "grid_barrier.py"


def without_torch(folder, *arguments):
    """Importing torch would be most of these tests' time. This hides it from child processes too."""
    (folder / "sitecustomize.py").write_text("import hide_torch")
    path = [folder, *SCRIPT.parents[:2], *support.IMPORT_PATH, *filter(None, [os.environ.get("PYTHONPATH")])]
    return support.cli("run", *arguments, cwd=folder, env={"PYTHONPATH": os.pathsep.join(map(str, path))})


def run_without_torch(folder, source, *arguments):
    (folder / "script.py").write_text(textwrap.dedent(source))
    return without_torch(folder, *arguments, folder / "script.py")


def test_a_gpu_script_finishes_and_keeps_its_own_arguments():
    done = support.cli("run", "--arch", "gfx942", "--seed", "3", SCRIPT, "--seed", "--", "-h")
    assert (done.returncode, done.stdout) == (0, "8 64 ['--seed', '--', '-h']\n"), done.stderr
    assert "simulated 1 launch on the CPU" in done.stderr and "gfx942" in done.stderr


def test_on_stock_it_deadlocks_with_no_traceback():
    done = support.cli("run", SCRIPT, env={"TRITON_HCU_FIX": "0"})
    assert (done.returncode, done.stdout) == (1, "")
    assert "meet deadlocked on the simulated gfx90a (seed 0, round robin)" in done.stderr
    assert "while arrived < programs:" in done.stderr
    assert "grid_barrier.py:22" in done.stderr and "Traceback" not in done.stderr


def test_a_script_is_main_imports_its_neighbours_and_keeps_its_exit_status(tmp_path):
    (tmp_path / "neighbour.py").write_text("STATUS = 7")
    source = "import __main__, neighbour; assert __main__.__file__ == __file__; exit(neighbour.STATUS)"
    assert run_without_torch(tmp_path, source).returncode == 7


def test_a_scripts_own_error_has_its_own_traceback(tmp_path):
    done = run_without_torch(tmp_path, "1 / 0")
    assert done.returncode == 1
    assert done.stderr.count("File ") == 1 and "ZeroDivisionError" in done.stderr


def test_a_failure_that_a_late_thread_swallows_still_fails(tmp_path):
    source = f"""
        import contextlib, sys, threading, time
        import numpy as np
        sys.path.append({str(SCRIPT.parents[1])!r})
        from sim_kernels import poke

        def work():
            time.sleep(0.1)
            with contextlib.suppress(Exception):
                poke[(1,)](np.zeros(3, np.int32), 3)

        threading.Thread(target=work).start()
    """
    done = run_without_torch(tmp_path, source, "--seed", "5")
    assert done.returncode == 1
    assert "poke faulted on the simulated gfx90a (seed 5" in done.stderr


def test_a_run_with_no_launch_fails_unless_that_is_allowed(tmp_path):
    done = run_without_torch(tmp_path, "print('fine')")
    assert (done.returncode, done.stdout) == (1, "fine\n")
    assert "no kernel was launched" in done.stderr and "--allow-no-launch" in done.stderr
    assert run_without_torch(tmp_path, "import os; os._exit(0)").returncode == 1
    assert run_without_torch(tmp_path, "print('fine')", "--allow-no-launch").returncode == 0


RELAXED_LOCK = """
    import numpy as np, triton, triton.language as tl

    @triton.jit
    def count(lock, total):
        while tl.atomic_cas(lock, 0, 1, sem="relaxed") == 1:
            pass
        tl.store(total, tl.load(total) + 1)
        tl.atomic_xchg(lock, 0)

    count[(4,)](np.zeros(1, np.int32), np.zeros(1, np.int32))
"""


def test_a_race_fails_unless_that_is_turned_off_and_the_summary_counts_schedules(tmp_path):
    done = run_without_torch(tmp_path, RELAXED_LOCK)
    assert done.returncode == 1 and "count has a data race" in done.stderr
    assert done.stderr.endswith("1 schedule ran (seed 0).\n")
    done = run_without_torch(tmp_path, RELAXED_LOCK, "--no-races", "--seed", "3", "--schedules", "2")
    assert done.returncode == 0 and done.stderr.count(" ran (") == 1
    assert "2 schedules ran (seeds 3 to 4)" in done.stderr and "give --seed 5 --schedules 2" in done.stderr


def test_a_programs_own_device_looks_for_races_unless_it_says_not_to(tmp_path):
    source = "from triton_hcu_fix import sim; print(sim.device().races, sim.device(races=False).races)"
    assert run_without_torch(tmp_path, source).stdout == "True False\n"


def test_first_config_takes_the_first_that_compiles_and_tries_no_other(tmp_path):
    source = """
        import numpy as np, triton, triton.language as tl

        @triton.autotune([triton.Config({"N": n}) for n in (0, 9, 1)], key=["key"])
        @triton.jit
        def note(seen, key, N: tl.constexpr):
            tl.static_assert(N > 0)
            for index in tl.static_range(N):
                tl.store(seen + N + index * 16, 1)

        for key in (2, 3):
            seen = np.zeros(256, np.int32)
            note[(1,)](seen, key)
            print(note.best_config.kwargs["N"], np.flatnonzero(seen[:16]).tolist())
    """
    assert run_without_torch(tmp_path, source).stdout == "1 [1, 9]\n" * 2
    assert run_without_torch(tmp_path, source, "--first-config").stdout == "9 [9]\n" * 2


def test_the_options_reach_a_device_that_the_program_opens(tmp_path):
    source = """
        import numpy, sim_kernels
        from triton_hcu_fix import sim
        with sim.device(races=False, resident=3) as device:
            print(device, device.resident)
            sim_kernels.increment_unlocked[(2,)](numpy.zeros(1, "int32"))
    """
    done = run_without_torch(tmp_path, source, "--races", "--noise", "--seed", "2", "--resident", "9")
    assert done.stdout == "sim.device('gfx90a', seed=2, noise=True, races=True) 3\n"
    assert "script.py:4: RuntimeWarning" in done.stderr and "has its own resident" in done.stderr
    assert done.returncode == 1 and "increment_unlocked has a data race" in done.stderr


@pytest.mark.parametrize("ending", ["atexit.register(work)", "work(); os._exit(0)"])
def test_a_swallowed_failure_counts_however_the_program_ends(tmp_path, ending):
    source = f"""
        import atexit, contextlib, os, numpy, sim_kernels
        def work():
            with contextlib.suppress(Exception):
                sim_kernels.poke[(1,)](numpy.zeros(3, "int32"), 3)
        {ending}
    """
    done = run_without_torch(tmp_path, source)
    assert done.returncode == 1
    assert "poke faulted" in done.stderr and "simulated 1 launch" in done.stderr


@pytest.mark.parametrize(
    ("words", "module", "command"),
    [
        ("--seed 1 -mtool -q --seed 2 -mslow", "tool -q --seed 2 -mslow", ""),
        ("-m tool -mslow", "tool -mslow", ""),
        ("--seed 1 script.py -mslow", "", "script.py -mslow"),
    ],
)
def test_a_modules_name_may_be_joined_to_its_flag(words, module, command):
    parser = argparse.ArgumentParser()
    configure(parser)
    args = parser.parse_args(words.split())
    assert (args.module or [], args.command) == (module.split(), command.split())


def test_a_module_runs_as_main_with_its_own_arguments(tmp_path):
    (tmp_path / "tool").mkdir()
    (tmp_path / "tool" / "__main__.py").write_text("import sys; print(__name__, sys.argv[1:]); 1 / 0")
    done = without_torch(tmp_path, "-m", "tool", "--s", "--seed", "--", "-h")
    assert (done.returncode, done.stdout) == (1, "__main__ ['--s', '--seed', '--', '-h']\n")
    assert done.stderr.count("File ") == 1 and "ZeroDivisionError" in done.stderr


def test_pytests_options_reach_tests_that_take_no_fixture(tmp_path):
    (tmp_path / "test_user.py").write_text(
        "import numpy, sim_kernels\n"
        "def test_racy(): sim_kernels.increment_unlocked[(2,)](numpy.zeros(1, 'int32'))\n"
        "def test_fine(): sim_kernels.poke[(1,)](numpy.zeros(4, 'int32'), 3)\n"
    )
    options = ("--hcu-races", "--hcu-arch", "gfx942", "--hcu-seed", "3", "--hcu-schedules", "2")
    done = without_torch(tmp_path, "--arch", "gfx90a", "-mpytest", *options)
    assert done.returncode == 1 and "has a data race on the simulated gfx942 (seed 3" in done.stderr
    assert "1 of 1 passed tests ran once: --hcu-schedules needs the hcu_sim fixture" in done.stdout


def test_a_failure_in_a_child_fails_the_run_and_ends_the_schedules(tmp_path):
    (tmp_path / "child.py").write_text(
        "import numpy as np\n"
        "from sim_kernels import poke\n"
        "from triton_hcu_fix import sim\n"
        "poke[(1,)](np.zeros(4, np.int32), 3 if sim.device().seed == 4 else 99)\n"
    )
    (tmp_path / "parent.py").write_text(
        "import subprocess, sys; subprocess.run([sys.executable, 'child.py'])"
    )
    done = without_torch(tmp_path, "--seed", "4", "--schedules", "3", "parent.py")
    ours = [line for line in done.stderr.splitlines() if line.startswith("triton-hcu-fix: ")]
    assert done.returncode == 1
    assert [line.split(": ")[1][:20] for line in ours] == [
        "seed 4 (1 of 3)",
        "simulated 1 launch o",
        "seed 5 (2 of 3)",
        "poke faulted on the ",
        "simulated 1 launch o",
        "seed 5 failed. To re",
    ]


ABANDONED_LAUNCH = f"""
import sys, threading
import numpy as np
sys.path.append({str(SCRIPT.parents[1])!r})
from sim_kernels import count_for_ever
from triton_hcu_fix import sim

running = threading.Event()

def work():
    with sim.device(step_limit=2**62, progress=lambda *_: running.set()):
        count_for_ever[(2,)](np.zeros(1, np.int32))

threading.Thread(target=work, daemon=DAEMON).start()
running.wait()
"""


def test_ctrl_c_stops_a_launch_in_another_thread(tmp_path):
    done = run_without_torch(tmp_path, f"DAEMON = False{ABANDONED_LAUNCH}raise KeyboardInterrupt")
    assert (done.returncode, done.stderr) == (130, "triton-hcu-fix: interrupted\n")


def test_python_exits_cleanly_while_a_watched_thread_is_still_launching():
    # The object keeps Python shutting down until the launch next reports its progress.
    ending = "import time\nclass Slow:\n    def __del__(self, sleep=time.sleep): sleep(0.3)\n"
    ending += "sys.slow = Slow()\nsys.exit(3)"
    done = support.python("-c", f"DAEMON = True{ABANDONED_LAUNCH}{ending}")
    assert (done.returncode, done.stderr) == (3, "")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "run needs a script"),
        (["missing.py"], "cannot read missing.py: No such file"),
        (["."], "cannot read .: Is a directory"),
        (["broken.py"], "broken.py is not valid Python"),
        (["--arch", "sm90", "empty.py"], "invalid choice: 'sm90'"),
        (["pytest", "-k", "a b"], "type: triton-hcu-fix run -m pytest -k 'a b'"),
        (["python3", "-m", "pytest"], "type: triton-hcu-fix run -m pytest"),
        (["-m"], "-m needs the name of a module"),
        (["-m", "missing.part"], "no module named 'missing.part'"),
        (["-m", ".relative"], "no module named '.relative'"),
        (["--schedules", "0", "empty.py"], "--schedules must be from 1"),
        (["--schedules", "2", "--step-limit", "0", "empty.py"], "step_limit must be an integer from 1"),
        (["--resident", "0", "empty.py"], "resident must be an integer from 1"),
        (["--seed", "-1", "empty.py"], "seed must be an integer from 0"),
    ],
)
def test_bad_usage_gets_one_line(arguments, cause, tmp_path, monkeypatch, capsys):
    from triton_hcu_fix._cli import main

    monkeypatch.chdir(tmp_path)
    Path("broken.py").write_text("def (")
    Path("empty.py").touch()
    assert main(["run", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_a_torch_that_cannot_be_imported_is_named(tmp_path):
    (tmp_path / "torch.py").write_text("raise OSError('libgalaxyhip.so.5: cannot open shared object file')")
    (tmp_path / "job.py").write_text("import torch")
    done = support.cli("run", "job.py", cwd=tmp_path)
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert "torch is installed, but cannot be imported" in done.stderr and "libgalaxyhip" in done.stderr

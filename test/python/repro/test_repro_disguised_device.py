"""The machinery of `repro --on device`, with the executor disguised as a device that can hang."""

import os
import re

import pytest
import support
from repro_cases import outcomes, repro, write
from triton_hcu_fix._cases import probes, reports, session
from triton_hcu_fix._support.errors import InputError

# Runs as each child starts. A deadlock becomes what it is on a GPU: a launch that never returns.
DISGUISE = """
import time
from triton_hcu_fix import sim

launch = sim.Device._launch

def hanging(*arguments):
    try:
        launch(*arguments)
    except sim.DeadlockError:
        time.sleep(600)

sim.Device._launch = hanging
sim.device(cuda=True).__enter__()
"""
POLL = str(support.CASES["poll_add_u32_late_arrival"])


@pytest.fixture
def disguised(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(DISGUISE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)


def test_a_repaired_device_is_the_default_and_stock_stays_off_it(disguised, tmp_path, capfd):
    views = """
        def args(): return {"out": np.zeros(8, np.int32)[4:], "offset": 2}
        def check(a): assert a["out"].base.view(np.int32).tolist() == [0] * 6 + [7, 7]
    """
    status, out, err = repro(capfd, "--json", "--schedules", "2", write(tmp_path, "views", views))
    assert (status, outcomes(out)) == (0, {"views": (None, "ok")})
    assert "This ran on a device: simulated gfx90a" in err and "with the hcu profile" in err


def test_the_time_limit_ends_a_hung_launch(disguised):
    _, (result,), _ = session.run([POLL], session.Options(on="device", stock=True, schedules=1, time_limit=3))
    assert (result.stock.outcome, result.fixed.outcome) == ("timeout", "ok")
    assert result.stock.worst.explanation == ("no end after 3 s, so the process was killed",)


NEVER_ENDS = """
    @triton.jit
    def KERNEL(out, offset):
        while tl.atomic_add(out, 0) < offset:
            pass
    GRID = (1,)
"""


def test_the_watchdog_ends_a_repaired_wait_and_names_it(disguised, tmp_path):
    options = session.Options(on="device", schedules=3, time_limit=600, polls=50)
    _, (result,), _ = session.run([write(tmp_path, "stuck", NEVER_ENDS)], options)
    (trial,) = result.fixed.trials
    assert (trial.outcome, trial.label) == ("timeout", "launch 1 of 3")
    assert re.search(r"line 20 of \S+, in kernel KERNEL, polled 50 times in a row", trial.explanation[0])


def test_a_user_who_turns_the_watchdog_off_gets_the_plain_binary(disguised, tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_HCU_FIX_WATCHDOG", "0")
    options = session.Options(on="device", schedules=1, time_limit=3, polls=50)
    _, (result,), _ = session.run([write(tmp_path, "stuck", NEVER_ENDS)], options)
    assert result.fixed.worst.explanation == ("no end after 3 s, so the process was killed",)


def test_where_the_watchdog_does_not_compile_the_kernel_runs_without(disguised, tmp_path):
    change = """
        warmup = KERNEL.warmup
        KERNEL.warmup = lambda *a, **k: 1 / 0 if os.getenv("TRITON_HCU_FIX_WATCHDOG") else warmup(*a, **k)
    """
    _, (result,), _ = session.run(
        [write(tmp_path, "case", change)], session.Options(on="device", schedules=1)
    )
    assert result.fixed.outcome == "ok" and "so it ran without" in result.fixed.warnings[0]


def test_a_kernel_that_was_left_as_stock_is_not_launched(disguised, monkeypatch, capfd):
    monkeypatch.setenv("TRITON_HCU_FIX_SKIP", "kernel")
    status, out, _ = repro(capfd, "--on", "device", POLL)
    assert status == 1
    assert "the repair was not applied, and stock can hang the card" in out


def test_with_no_file_the_probes_follow_the_reports(monkeypatch):
    monkeypatch.setattr(session._Session, "survey", lambda _: session.Machine("device", ()))
    monkeypatch.setattr(session._Session, "on_device", lambda _, cases: list(cases))
    _, paths, _ = session.run([], session.Options(on="device"))
    assert [os.path.basename(path)[:-3] for path in paths] == [*reports.NAMES, *probes.NAMES]
    assert all(map(os.path.isfile, paths))


def test_a_file_named_as_a_wrong_program_is_refused_before_anything_starts(tmp_path, capfd):
    named = write(tmp_path, "userbug_old", "EXPECTED_OUTCOME = 'ok'")
    (tmp_path / "link.py").symlink_to(named)
    for path in (named, tmp_path / "link.py"):
        status, _, err = repro(capfd, "--on", "device", path)
        assert status == 2 and "would hang the card" in err


def test_a_wrong_program_is_never_launched_whatever_its_name(disguised, tmp_path, capfd):
    (folder := tmp_path / "cases").mkdir()
    stuck = write(folder, "stuck", NEVER_ENDS + "    EXPECTED_OUTCOME = 'deadlock'")
    named = write(folder, "userbug_old", "raise SystemExit('it must not even be imported')")
    right = write(folder, "right")
    status, out, err = repro(capfd, "--stock", right, stuck)
    assert (status, out) == (2, "") and "stuck.py is marked as a wrong program" in err
    status, out, err = repro(capfd, "--json", "--schedules", "1", folder)
    assert (status, outcomes(out)) == (0, {"right": (None, "ok")})
    assert f"Not launched, since they are wrong programs: {stuck}, {named}" in err


def test_a_folder_of_only_wrong_programs_is_no_pass(monkeypatch):
    monkeypatch.setattr(session._Session, "survey", lambda _: session.Machine("device", ()))
    with pytest.raises(InputError, match="would hang the card"):
        session.run([str(support.ROOT / "test/cases/userbug")], session.Options())


def test_no_device_is_an_error_and_not_a_simulation(capfd, monkeypatch):
    for vendor in ("CUDA", "HIP"):
        monkeypatch.setenv(f"{vendor}_VISIBLE_DEVICES", "-1")
    status, out, err = repro(capfd, "--on", "device")
    assert (status, out) == (2, "")
    assert "there is no accelerator to run on" in err


def test_an_old_triton_is_not_told_to_make_way_for_stock():
    hidden = {f"{vendor}_VISIBLE_DEVICES": "-1" for vendor in ("CUDA", "HIP")}
    done = support.cli("repro", "--on", "device", triton="3.1.0", env=hidden)
    assert done.returncode == 2 and "there is no accelerator to run on" in done.stderr
    assert "install" not in done.stderr

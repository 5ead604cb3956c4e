"""Every command, when it is told to stop or runs out of room."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import support
from triton_hcu_fix._cli import main

pytestmark = pytest.mark.one_triton

#: Notes its own process and a grandchild that has left the group and is deaf, then waits.
LINGER = """
import os, subprocess, sys, time
deaf = "import signal, time; signal.signal(15, signal.SIG_IGN); print(flush=True); time.sleep(99)"
child = subprocess.Popen([sys.executable, "-c", {}], start_new_session=True, stdout=subprocess.PIPE)
child.stdout.readline()
with open("part", "w") as file:
    file.write(f"{{os.getpid()}} {{child.pid}}")
os.rename("part", "pids")
for _ in range(99):
    try:
        time.sleep(1)
    except {}:
        pass
"""
POLITE = LINGER.format("'import time; print(flush=True); time.sleep(99)'", "()")
STUBBORN = LINGER.format("deaf", "BaseException")


def environment(folder):
    (folder / "tmp").mkdir()
    (folder / "sitecustomize.py").write_text("import hide_torch")
    path = [folder, Path(__file__).parent / "scripts", *filter(None, [os.environ.get("PYTHONPATH")])]
    return {"TMPDIR": str(folder / "tmp"), "PYTHONPATH": os.pathsep.join(map(str, path))}


def is_alive(pid):
    try:
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize(
    ("words", "source"),
    [
        (["run"], STUBBORN),
        (["run", "--schedules", "2"], POLITE),
        (["check", "--", sys.executable], POLITE),
        (["repro", "--on", "sim"], POLITE),
    ],
    ids=["run", "schedules", "check", "repro"],
)
def test_sigterm_leaves_no_process_and_no_folder(tmp_path, words, source):
    (tmp_path / "job.py").write_text(source)
    command = [sys.executable, "-m", "triton_hcu_fix", *words, "job.py"]
    variables = {**os.environ, **environment(tmp_path)}
    with subprocess.Popen(command, cwd=tmp_path, env=variables, stderr=subprocess.PIPE, text=True) as process:
        while not (tmp_path / "pids").exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        assert os.listdir(tmp_path / "tmp")
        process.terminate()
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == -signal.SIGTERM and "Traceback" not in errors
    assert not any(map(is_alive, (tmp_path / "pids").read_text().split()))
    assert os.listdir(tmp_path / "tmp") == []


def test_a_forked_worker_still_dies_of_sigterm_quietly(tmp_path):
    (tmp_path / "job.py").write_text(
        "import multiprocessing, time\n"
        "worker = multiprocessing.get_context('fork').Process(target=time.sleep, args=(99,))\n"
        "worker.start(); time.sleep(0.2); worker.terminate(); worker.join(); print(worker.exitcode)"
    )
    done = support.cli("run", "--allow-no-launch", "job.py", cwd=tmp_path, env=environment(tmp_path))
    assert (done.returncode, done.stdout) == (0, "-15\n") and "Traceback" not in done.stderr


@pytest.mark.parametrize("size", [pytest.param(0, marks=pytest.mark.full), 1000])
@pytest.mark.parametrize(
    "words", [["run", "job.py"], ["repro", "--on", "sim"], ["doctor"]], ids=lambda w: w[0]
)
def test_a_limit_on_file_size_is_named(tmp_path, words, size):
    (tmp_path / "job.py").write_text(
        "import numpy, triton, triton.language as tl\n@triton.jit\ndef k(p):\n    tl.atomic_xchg(p, 1)\n"
        "k[(1,)](numpy.zeros(1, 'int32'))"
    )
    done = support.cli(
        *words,
        cwd=tmp_path,
        env={**environment(tmp_path), "TRITON_CACHE_DIR": str(tmp_path / "cache")},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
    )
    assert done.returncode == 2 and "Traceback" not in done.stdout + done.stderr
    assert "limit on file size" in done.stderr.splitlines()[-1]
    assert os.listdir(tmp_path / "tmp") == []


def test_a_nearly_full_folder_for_temporary_files_is_refused_before_the_linker_dies(
    tmp_path, monkeypatch, capsys
):
    usage = shutil.disk_usage(tmp_path)._replace(free=8192)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    (tmp_path / "job.py").touch()
    for words in (["run", str(tmp_path / "job.py")], ["repro", "--on", "sim"]):
        assert main(words) == 2 and "the disk is full" in capsys.readouterr().err


def test_a_full_disk_is_named():
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "triton_hcu_fix", "scan", support.ROOT / "test" / "cases"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    [line] = done.stderr.splitlines()
    assert done.returncode == 2 and "the disk is full" in line

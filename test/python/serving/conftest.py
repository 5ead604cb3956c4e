import importlib.util
import itertools
import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def _jobs(tmp_path_factory):
    if not importlib.util.find_spec("torch"):
        pytest.skip("torch is not installed")
    environment = {
        **os.environ,
        "TORCHINDUCTOR_CACHE_DIR": str(tmp_path_factory.mktemp("inductor")),
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
        "OMP_NUM_THREADS": "1",
    }
    command = [sys.executable, Path(__file__).with_name("jobs.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as process:
        yield process


@pytest.fixture
def job(_jobs, tmp_path):
    """Runs functions of jobs.py in a new process. A test's jobs share their caches and their folder.

    With `elsewhere`, Inductor's cache is empty, as on another machine.
    """
    machines = itertools.count(1)

    def run(*steps, mode="1", elsewhere=False, fails=False, **variables):
        cache = tmp_path / f"inductor{next(machines) if elsewhere else 0}"
        variables.update(TRITON_HCU_FIX=mode, TORCHINDUCTOR_CACHE_DIR=str(cache))
        request = {"steps": steps, "folder": str(tmp_path), "variables": variables}
        print(json.dumps(request), file=_jobs.stdin, flush=True)
        done = SimpleNamespace(**json.loads(_jobs.stdout.readline()))
        assert bool(done.error) == fails, done.error
        done.launchers = {each["launcher"] for each in done.loaded}
        done.builds = {_build(each["record"]) for each in done.loaded}
        return done

    return run


def _build(record):
    if record is None or not record["repairs"]:
        return "stock"
    return "watched" if "bound-waits" in record["repairs"] else "repaired"

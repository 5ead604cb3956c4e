"""What being installed costs: at start-up, at `import triton`, at a warm-cache compile and at a launch.

`TRITON_HCU_FIX=0` would still load the plugin, so the baseline is a twin environment without it.
"""

import json
import os
import subprocess
import sysconfig
import tempfile
import time
import venv
from pathlib import Path

import support

from . import tables

_PROCESS_TIME = "import time; print(time.process_time())"


def _twin(folder, with_plugin):
    """The Python of a new environment that links to each package of this one."""
    venv.create(folder, symlinks=True)
    packages = next(folder.glob("lib/python*/site-packages"))
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if with_plugin or "triton_hcu_fix" not in entry.name:
            (packages / entry.name).symlink_to(entry)
    return folder / "bin" / "python"


def _least(pythons, code, repeats, env):
    """For each Python, the least of each figure that `code` prints. They take turns."""

    def figures(python):
        output = subprocess.run(
            [python, "-c", code], env=env, cwd=support.ROOT, check=True, stdout=subprocess.PIPE
        ).stdout
        return [json.loads(word) for word in output.split()]

    runs = [[figures(python) for python in pythons] for _ in range(repeats)]
    return [[min(figure) for figure in zip(*side, strict=True)] for side in zip(*runs, strict=True)]


def _seconds_each(function, calls):
    def batch():
        start = time.process_time()
        for _ in range(calls):
            function()
        return (time.process_time() - start) / calls

    return min(batch() for _ in range(20))


class _Driver:
    """Enough of a driver to get through a launch's Python, up to the call into the vendor's runtime."""

    def get_current_device(self):
        return 0

    def get_current_stream(self, device):
        return 0

    def get_current_target(self):
        return support.gpu_target("gfx90a")


def warm_times():
    """Prints the seconds of a process's first cached compile, of a later one, and of a launch."""
    import published
    import triton

    from .kernels import take_lock

    kernel = published.SYNCHRONISING["sweep"]
    source, target = kernel.source(), support.gpu_target("gfx90a")
    start = time.process_time()
    triton.compile(source, target=target)
    first = time.process_time() - start
    later = _seconds_each(lambda: triton.compile(source, target=target), 10)
    triton.runtime.driver.set_active(_Driver())
    pointer = triton.runtime.jit.MockTensor(triton.language.int32)
    print(
        first, later, _seconds_each(lambda: take_lock.run(pointer, pointer, 4, grid=(1,), warmup=True), 500)
    )


def report():
    with tempfile.TemporaryDirectory() as folder:
        pythons = [_twin(Path(folder, name), name == "with") for name in ("without", "with")]
        env = {name: value for name, value in os.environ.items() if not name.startswith("TRITON_HCU_FIX")}
        # As after `pip install`, modules load from bytecode. The first run fills both caches.
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        env |= {"TRITON_CACHE_DIR": f"{folder}/cache", "PYTHONPYCACHEPREFIX": f"{folder}/bytecode"}
        sides = [
            _least(pythons, _PROCESS_TIME, 100, env),
            _least(pythons, f"import triton; {_PROCESS_TIME}", 20, env),
            _least(pythons, f"from {__name__} import warm_times; warm_times()", 6, env),
        ]
    without, installed = ([figure for each in sides for figure in each[side]] for side in (0, 1))
    names = (
        "Starting Python",
        "Starting Python and `import triton`",
        "A process's first compile, cached",
        "A later compile, cached",
        "A launch, up to the driver",
    )
    tables.show(
        "The cost of being installed (CPU time, least of many runs)",
        ["", "Not installed", "Installed", "Added", "Ratio"],
        [
            [name, _time(old), _time(new), _time(new - old), f"{new / old:.2f}"]
            for name, old, new in zip(names, without, installed, strict=True)
        ],
    )


def _time(seconds):
    return f"{seconds * 1e3:.2f} ms" if abs(seconds) >= 1e-4 else f"{seconds * 1e6:.1f} µs"

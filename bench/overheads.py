"""What being installed costs: at start-up, at `import triton`, at a warm-cache compile and at a launch.

`TRITON_HCU_FIX=0` would still load the plugin, so the baseline is a twin environment without it.
"""

import functools
import os
import subprocess
import sysconfig
import tempfile
import time
import venv
from pathlib import Path

import support

from . import pairs, tables

_PROCESS_TIME = "import time; print(time.process_time())"
#: Each prints CPU times, and is run this often.
_PROGRAMS = (
    (_PROCESS_TIME, 150),
    (f"import triton; {_PROCESS_TIME}", 60),
    (f"from {__name__} import warm_times; warm_times()", 10),
)


def _twin(folder, with_plugin):
    """The Python of a new environment that links to each package of this one."""
    venv.create(folder, symlinks=True)
    packages = next(folder.glob("lib/python*/site-packages"))
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if with_plugin or "triton_hcu_fix" not in entry.name:
            (packages / entry.name).symlink_to(entry)
    return folder / "bin" / "python"


def _figures(code, env, python):
    output = subprocess.check_output([python, "-c", code], env=env, cwd=support.ROOT)
    return [float(word) for word in output.split()]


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
    triton.runtime.cache.triton_key()  # Triton hashes itself once, for so long that it would drown the rest.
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
        figures = [
            figure
            for code, repeats in _PROGRAMS
            for figure in pairs.compare(functools.partial(_figures, code, env), *pythons, repeats)
        ]
    names = (
        "Starting Python",
        "Starting Python and `import triton`",
        "A process's first compile, cached",
        "A later compile, cached",
        "A launch, up to the driver",
    )
    tables.show(
        "The cost of being installed (CPU time, median of many pairs)",
        ["", "Not installed", "Added", "Ratio"],
        [
            [name, _time(old), _time(added), f"{1 + added / old:.2f}"]
            for name, (old, added) in zip(names, figures, strict=True)
        ],
    )


def _time(seconds):
    return f"{seconds * 1e3:.2f} ms" if abs(seconds) >= 1e-4 else f"{seconds * 1e6:.1f} µs"

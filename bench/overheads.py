"""What being installed costs: at start-up, at `import triton`, at a warm-cache compile and at a launch.

`TRITON_HCU_FIX=0` would still load the plugin, so the baseline is a twin environment without it.
"""

import functools
import os
import subprocess
import sysconfig
import tempfile
import venv
from pathlib import Path

import support

from . import pairs, tables
from .builds import TIMED_TRITONS, without_linker

_PROCESS_TIME = "import time; print(time.process_time())"
#: Each prints CPU times, and is run this often.
_PROGRAMS = (
    (("-c", _PROCESS_TIME), 60),
    (("-c", f"import triton; {_PROCESS_TIME}"), 20),
    ((Path(__file__).with_name("warm_cache.py"),), 10),
)


def _twin(folder, with_plugin):
    """The Python of a new environment that links to each package of this one."""
    venv.create(folder, symlinks=True)
    packages = next(folder.glob("lib/python*/site-packages"))
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if with_plugin or "triton_hcu_fix" not in entry.name:
            (packages / entry.name).symlink_to(entry)
    return folder / "bin" / "python"


def _figures(arguments, env, python):
    output = subprocess.check_output([python, *arguments], env=env, cwd=support.ROOT)
    return [float(word) for word in output.split()]


def report():
    for version in TIMED_TRITONS:
        _report(version)


def _report(version):
    with tempfile.TemporaryDirectory() as folder:
        pythons = [_twin(Path(folder, name), name == "with") for name in ("without", "with")]
        env = {name: value for name, value in os.environ.items() if not name.startswith("TRITON_HCU_FIX")}
        # As after `pip install`, modules load from bytecode. The first run fills both caches.
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        env |= {"TRITON_CACHE_DIR": f"{folder}/cache", "PYTHONPYCACHEPREFIX": f"{folder}/bytecode"}
        env |= without_linker()
        if version != support.REFERENCE_TRITON:
            env["PYTHONPATH"] = str(support.dependency(f"triton-{version}"))
        figures = [
            figure
            for arguments, repeats in _PROGRAMS
            for figure in pairs.compare(functools.partial(_figures, arguments, env), *pythons, repeats)
        ]
    names = (
        "Starting Python",
        "Starting Python and `import triton`",
        "A process's first compile, cached",
        "A later compile, cached",
        "A launch, up to the driver",
    )
    tables.show(
        f"The cost of being installed, on Triton {version} (CPU time, median of many pairs)",
        ["", "Not installed", "Added", "Ratio"],
        [
            [name, _time(old), _time(added), f"{1 + added / old:.2f}"]
            for name, (old, added) in zip(names, figures, strict=True)
        ],
    )


def _time(seconds):
    return f"{seconds * 1e3:.2f} ms" if abs(seconds) >= 1e-4 else f"{seconds * 1e6:.1f} µs"

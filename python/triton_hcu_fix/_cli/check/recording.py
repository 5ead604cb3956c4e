"""Runs a user's command, and collects the kernels that it compiles."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from ..._audit import Input, walk
from ..._support import child

_RECORDER = f"{__package__}.recorder"


def _environment(scratch: Path) -> dict[str, str]:
    # For a Python that lacks this package. With no __init__.py, the copy loses to a real installation.
    fallback = scratch.joinpath("path", *_RECORDER.split(".")).with_suffix(".py")
    fallback.parent.mkdir(parents=True)
    shutil.copyfile(Path(__file__).with_name("recorder.py"), fallback)
    manager = os.environ.get("TRITON_CACHE_MANAGER")
    if manager == f"{_RECORDER}:Recorder":
        manager = os.environ.get("_TRITON_HCU_FIX_CACHE_MANAGER")
    return {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(scratch / "path")])),
        "TRITON_CACHE_MANAGER": f"{_RECORDER}:Recorder",
        "_TRITON_HCU_FIX_CACHE_MANAGER": manager or "",
        "_TRITON_HCU_FIX_RECORD": str(scratch),
        "TRITON_STORE_BINARY_ONLY": "0",
        # A hit in one of these would load binaries without asking Triton's cache.
        "TORCHINDUCTOR_FX_GRAPH_CACHE": "0",
        "TORCHINDUCTOR_FX_GRAPH_REMOTE_CACHE": "0",
        "TORCHINDUCTOR_AUTOGRAD_CACHE": "0",
    }


def run(command: list[str], scratch: Path, keep_stdout_clean: bool) -> str | None:
    """Records into `scratch`. Returns how the command failed, if it did."""
    (scratch / "kernels").mkdir()
    status = child.run(command, _environment(scratch), sys.stderr if keep_stdout_clean else None)
    if status < 0:
        return f"the command was killed by signal {-status}"
    return f"the command exited with status {status}" if status else None


def recorded(scratch: Path) -> Iterator[Input]:
    """Each copy, under the name that it has in the command's cache."""
    for copy in walk(str(scratch / "kernels")):
        folder, name = os.path.split(copy.artifact)
        yield copy._replace(artifact=os.path.join(os.readlink(os.path.join(folder, "origin")), name))

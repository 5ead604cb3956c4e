"""Runs a user's command, and collects the kernels that it compiles."""

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from .._support import folders
from .readers.discovery import Input, walk

_RECORDER = "triton_hcu_fix._support.cache_recorder"


def _environment(scratch: Path) -> dict[str, str]:
    # For a Python that lacks this package. With no __init__.py, the copy loses to a real installation.
    fallback = scratch.joinpath("path", *_RECORDER.split(".")).with_suffix(".py")
    fallback.parent.mkdir(parents=True)
    shutil.copyfile(Path(folders.__file__).with_name("cache_recorder.py"), fallback)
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


def _run(command: list[str], scratch: Path, keep_stdout_clean: bool) -> str | None:
    from .._support import child  # Not at the top: every compile's self-check imports this package.

    (scratch / "kernels").mkdir()
    status = child.run(command, _environment(scratch), sys.stderr if keep_stdout_clean else None)
    if status < 0:
        return f"the command was killed by signal {-status}"
    return f"the command exited with status {status}" if status else None


def _recorded(scratch: Path, exclude: Sequence[str]) -> Iterator[Input]:
    """Each copy, under the name that it has in the command's cache."""
    for copy in walk(str(scratch / "kernels")):
        folder, name = os.path.split(copy.artifact)
        origin = os.fsdecode(Path(folder, "origin").read_bytes())
        artifact = Path(origin, name)
        if not any(folders.is_excluded(str(each), exclude) for each in (artifact, *artifact.parents)):
            yield copy._replace(artifact=str(artifact))


@contextlib.contextmanager
def record_command(
    command: list[str], exclude: Sequence[str], keep_stdout_clean: bool
) -> Iterator[tuple[Callable[[], Iterator[Input]], str | None]]:
    """Gives a function that lists the command's kernels, and how the command failed, if it did."""
    with tempfile.TemporaryDirectory(prefix="triton-hcu-fix-", ignore_cleanup_errors=True) as scratch:
        failure = _run(command, Path(scratch), keep_stdout_clean)
        yield partial(_recorded, Path(scratch), exclude), failure

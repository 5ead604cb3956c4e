"""The device of one `run`, in the program's process and in every Python process that it starts.

They find its options in the environment, and add their launches to files in a shared folder.
"""

import contextlib
import importlib.util
import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .. import _RUN
from .._support import notify
from .._support.errors import InputError
from . import _device
from ._context import Device
from ._errors import ERRORS
from ._kernel import Kernel
from ._launches import Launch

#: How many launches this process has made under `run`.
_launched = 0
#: The device that a child process has joined. It stays open until the process ends.
_joined = contextlib.ExitStack()


class Session:
    def __init__(self, folder: str, options: dict[str, Any]) -> None:
        # Files, because a forked child ends with no chance to report.
        self._launches, self._failure = Path(folder, "launches"), Path(folder, "failure")
        self.device = _RunDevice(**options, cuda=importlib.util.find_spec("torch") is not None)

    def launches(self) -> int:
        """In all processes, and on devices that the program opened itself too."""
        return self._launches.stat().st_size

    def first_failure(self) -> str:
        """The message of the first launch that did not finish, or nothing."""
        return self._failure.read_text("utf-8") if self._failure.exists() else ""

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        self._launches.touch()
        with contextlib.ExitStack() as context:
            context.enter_context(self.device)
            if self.device._cuda:
                from . import _torch

                context.enter_context(_torch.warning_of_lenience())
            _device.watchers.append(self._note)
            context.callback(_device.watchers.remove, self._note)
            yield

    def _note(self, device: _device.BareDevice, launch: Launch) -> None:
        global _launched
        _launched += 1
        # The first failure may be there already, and a child may outlive the folder.
        with contextlib.suppress(FileExistsError, FileNotFoundError):
            with self._launches.open("ab") as file:
                file.write(b".")
            if device is self.device and launch.outcome != "ok":
                with self._failure.open("x", encoding="utf-8") as text:
                    text.write(str(ERRORS[launch.outcome](launch)))


class _RunDevice(Device):
    def _launch(self, kernel: Kernel, grid: Any, lds_size: int, arguments: Any, also: Any = ()) -> None:
        if self._cuda:
            from . import _torch

            _torch.check_launch(kernel.program.name, arguments)
        super()._launch(kernel, grid, lds_size, arguments, also)


@contextlib.contextmanager
def start_session(options: dict[str, Any]) -> Iterator[Session]:
    """`options` are those of `sim.device`."""
    with tempfile.TemporaryDirectory(prefix="triton-hcu-fix-", ignore_cleanup_errors=True) as folder:
        session = Session(folder, options)
        if session.device._cuda:
            _import_torch()
        with session.opened():
            os.environ[_RUN] = json.dumps({"folder": folder, "options": options})
            try:
                yield session
            finally:
                os.environ.pop(_RUN, None)


def _import_torch() -> None:
    """A vendor's torch may need libraries that a machine with no card lacks."""
    try:
        importlib.import_module("torch")
    except Exception as error:
        raise InputError(f"torch is installed, but cannot be imported ({notify.summary(error)})") from None


def join_session() -> None:
    """In a child process, once it has imported torch or Triton."""
    if _RUN in os.environ:
        _joined.enter_context(Session(**json.loads(os.environ[_RUN])).opened())


def session_options() -> dict[str, Any]:
    """Those of the `run` that this process is under, if any."""
    return dict(json.loads(os.environ[_RUN])["options"]) if _RUN in os.environ else {}


def own_launches() -> int:
    return _launched

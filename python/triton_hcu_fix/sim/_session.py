"""The device of one `run`, in the program's process and in every Python process that it starts.

They find its options in the environment, and add their launches to files in a shared folder.
"""

import contextlib
import dataclasses
import importlib.util
import json
import os
import shutil
import struct
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

from .. import _RUN
from .._support import disk, notify, termination
from .._support.errors import InputError
from . import _device, _host
from ._context import Device
from ._errors import ERRORS
from ._kernel import Kernel
from ._launches import Launch
from ._patches import patched

#: A launch in the shared file: its chip and its seed.
_LAUNCH = struct.Struct("<BQ")
#: The device of `run`, once it is open in this process.
_opened: list[Device] = []
#: The device that a child process has joined. It stays open until the process ends.
_joined = contextlib.ExitStack()


class Session:
    def __init__(self, folder: str, device: Device) -> None:
        self._folder, self._process = folder, os.getpid()
        # Files, because a forked child ends with no chance to report.
        self._launches, self._failure = Path(folder, "launches"), Path(folder, "failure")
        self.device = device

    def launches(self) -> int:
        """In all processes, and on devices that the program opened itself too."""
        return self._launches.stat().st_size // _LAUNCH.size

    def seeds(self) -> list[int]:
        """Those that the launches ran with."""
        return sorted({seed for _, seed in self._records()})

    def _records(self) -> Iterator[tuple[int, ...]]:
        size = self.launches() * _LAUNCH.size
        return _LAUNCH.iter_unpack(self._launches.read_bytes()[:size])

    def targets(self) -> list[Any]:
        """Those that the launches ran on."""
        archs = [_host.ARCHS[index] for index in sorted({chip for chip, _ in self._records()})]
        return [dataclasses.replace(self.device.target, arch=arch) for arch in archs or [self.device.arch]]

    def is_in_fork(self) -> bool:
        return os.getpid() != self._process

    def remove_folder(self) -> None:
        if not self.is_in_fork():
            shutil.rmtree(self._folder, ignore_errors=True)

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
            context.enter_context(watching(self._note))
            _opened.append(self.device)
            context.callback(_opened.pop)
            yield

    @contextlib.contextmanager
    def before_os_exit(self, conclude: Callable[[int], int]) -> Iterator[None]:
        """`os._exit` passes by every `finally` and every handler. `conclude` gives the exit status."""
        leave = os._exit

        def conclude_and_leave(status: int) -> NoReturn:
            with contextlib.suppress(OSError):
                status = conclude(status)
            self.remove_folder()
            leave(status)

        with patched(os, _exit=conclude_and_leave):
            yield

    def _note(self, device: _device.BareDevice, launch: Launch) -> None:
        # The first failure may be there already, and a child may outlive the folder.
        with contextlib.suppress(FileExistsError, FileNotFoundError):
            with self._launches.open("ab") as file:
                file.write(_LAUNCH.pack(_host.ARCHS.index(device.arch), device.seed))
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
def start_session(options: dict[str, Any], first_config: bool = False) -> Iterator[Session]:
    """`options` are those of `sim.device`."""
    device = _run_device({"races": True, **options})
    if device._cuda:
        _import_torch()
    disk.require_room()
    # Not a `TemporaryDirectory`, which would go with the program's exit handlers.
    folder = tempfile.mkdtemp(prefix="triton-hcu-fix-")
    session = Session(folder, device)
    termination.last_resorts.append(session.remove_folder)
    try:
        with session.opened():
            os.environ[_RUN] = json.dumps(
                {"folder": folder, "options": options, "first_config": first_config}
            )
            yield session
    finally:
        os.environ.pop(_RUN, None)
        session.remove_folder()
        termination.last_resorts.remove(session.remove_folder)


def _run_device(options: dict[str, Any]) -> Device:
    return _RunDevice(**options, cuda=importlib.util.find_spec("torch") is not None)


def _import_torch() -> None:
    """A vendor's torch may need libraries that a machine with no card lacks."""
    try:
        importlib.import_module("torch")
    except Exception as error:
        raise InputError(f"torch is installed, but cannot be imported ({notify.summary(error)})") from None


def join_session() -> None:
    """In a child process, once it has imported torch or Triton."""
    if _RUN in os.environ:
        _joined.enter_context(Session(json.loads(os.environ[_RUN])["folder"], _run_device({})).opened())


@contextlib.contextmanager
def asking(options: dict[str, Any]) -> Iterator[None]:
    """Puts `options` before those of `run`: on its device, on new ones, and in its new processes."""
    with contextlib.ExitStack() as context:
        context.enter_context(patched(_device, asked=options))
        for device in _opened:
            new = vars(Device())
            context.enter_context(
                patched(device, **{name: new[name] for name in (*options, "chip", "target")})
            )
        if before := os.environ.get(_RUN):
            os.environ[_RUN] = json.dumps({**json.loads(before), "options": _device.requested()})
            context.callback(os.environ.update, {_RUN: before})
        yield


@contextlib.contextmanager
def watching(watch: Callable[[_device.BareDevice, Launch], None]) -> Iterator[None]:
    """`watch` is told of each launch that ends in this process."""
    _device.watchers.append(watch)
    try:
        yield
    finally:
        _device.watchers.remove(watch)

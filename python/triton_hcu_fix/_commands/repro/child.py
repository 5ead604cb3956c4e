"""Calls functions in a child process, under a watchdog.

The child says which phase it is in and how long that may take. If it dies or overruns, the parent
kills it and knows what it was doing.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from typing import ParamSpec, TypeVar

from ..._support.errors import InputError

_P = ParamSpec("_P")
_T = TypeVar("_T")
#: Unless a phase says otherwise. A compile, or importing torch from a network disk, can take minutes.
PATIENCE = 600.0
#: The parent's search path, and not the working directory, which may be a checkout of Triton.
_BOOTSTRAP = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(int(sys.argv[1]))"


class Lost(Exception):
    """The child died or overran its time."""

    def __init__(self, phase: str, overran: bool, reason: str) -> None:
        super().__init__(reason)
        self.phase = phase
        self.overran = overran


class Child:
    """Starts at the first call, and again after it is lost or stopped."""

    def __init__(self, on_status: Callable[[str], None]) -> None:
        self._on_status = on_status
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, function: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
        """Raises `Lost`, or the `InputError` that `function` raised."""
        if self._process is None:
            self._start()
        self._log.truncate(0)
        phase, patience = "start", PATIENCE
        try:
            self._connection.send((function, args, kwargs))
            while self._connection.poll(patience):
                kind, value = self._connection.recv()
                if kind == "return":
                    return value  # type: ignore[no-any-return]
                if kind == "refuse":
                    raise InputError(value)
                phase, patience, status = value
                self._on_status(status)
        except (EOFError, OSError):
            raise Lost(phase, False, self._obituary()) from None
        self.stop()
        raise Lost(phase, True, f"no end after {patience:g} s, so the process was killed")

    def diagnostics(self) -> list[str]:
        """What the latest call wrote to stderr, where native compilers put their errors."""
        self._log.seek(0)
        return self._log.read(1 << 20).decode(errors="replace").splitlines()

    def stop(self) -> None:
        if self._process is None:
            return
        process, self._process = self._process, None
        self._connection.close()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        # A process that is stuck in a hung device's driver may never die.
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(10)

    def _start(self) -> None:
        self._log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115 (it outlives the process)
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-u", "-c", _BOOTSTRAP, str(theirs.fileno()), *sys.path],
                # Optimising would strip the asserts that cases check with.
                env={name: value for name, value in os.environ.items() if name != "PYTHONOPTIMIZE"},
                stdin=subprocess.DEVNULL,
                stdout=2,  # What a case prints must stay out of the JSON.
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the parent, which then kills the whole group.
            )

    def _obituary(self) -> str:
        assert self._process is not None
        process = self._process
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(2)
        self.stop()
        status = process.returncode or 0
        return (
            f"the process {f'died ({signal.strsignal(-status)})' if status < 0 else f'exited with {status}'}"
        )


_parent: Connection | None = None


def enter(phase: str, status: str = "", patience: float = PATIENCE) -> None:
    """Called in the child: starts a phase, or shows that it is still making progress."""
    if _parent:
        _parent.send(("phase", (phase, patience, status)))


def serve(descriptor: int) -> None:
    global _parent
    _parent = connection = Connection(descriptor)
    os.set_inheritable(descriptor, False)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(connection, requests), daemon=True).start()
    while True:
        function, args, kwargs = pickle.loads(requests.get())
        try:
            connection.send(("return", function(*args, **kwargs)))
        except InputError as error:
            connection.send(("refuse", str(error)))


def _listen(connection: Connection, requests: "queue.SimpleQueue[bytes]") -> None:
    """In a thread of its own, so that a child whose parent was killed lets go of the device."""
    with contextlib.suppress(EOFError, OSError):
        while True:
            requests.put(connection.recv_bytes())
    os._exit(1)

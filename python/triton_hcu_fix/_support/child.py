"""Child processes: `Child` calls our own functions in one, and `run` runs a user's command.

A compiler may abort and a device may hang, so such work happens in a child. The child says which phase it
is in and how long that may take. If it dies or overruns, the parent kills it and knows what it was doing.
"""

import contextlib
import os
import pickle
import queue
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from multiprocessing.connection import Connection, Pipe
from typing import ParamSpec, TextIO, TypeVar

from . import disk
from .errors import InputError, RepairError

_P = ParamSpec("_P")
_T = TypeVar("_T")
#: Unless a phase says otherwise. A compile, or importing torch from a network disk, can take minutes.
PATIENCE = 600.0
#: The parent's search path, and not the working directory, which may be a checkout of Triton.
_BOOTSTRAP = f"""\
import sys
descriptor, sys.path[:] = int(sys.argv[1]), sys.argv[2:]
{{prelude}}
from {__name__} import serve
serve(descriptor)
"""
_FLAGS = {"-S": sys.flags.no_site, "-s": sys.flags.no_user_site, "-E": sys.flags.ignore_environment}
#: How MLIR, LLVM, a failed `assert` and a GPU's runtime begin their complaints.
_NATIVE_ERROR = re.compile("error:|ERROR:|Assertion|UNREACHABLE|access fault")
_LOG_BYTES = 1 << 20


class Lost(Exception):
    """The child died or overran its time."""

    def __init__(self, phase: str, overran: bool, reason: str) -> None:
        super().__init__(reason)
        self.phase = phase
        self.overran = overran


class Child:
    """A Python like this one. It starts at the first call, and again after it is lost or stopped.

    on_status: called with what the child passes to `enter`.
    environment: variables to set, beside those of this process.
    prelude: Python source that runs in the child's `__main__` before this package is imported.
    limits: seconds by phase, in place of those that the child asks for.
    """

    def __init__(
        self,
        on_status: Callable[[str], None] | None = None,
        environment: Mapping[str, str] | None = None,
        prelude: str = "",
        limits: Mapping[str, float] | None = None,
    ) -> None:
        self._on_status = on_status
        self._environment = environment or {}
        self._prelude = prelude
        self._limits = limits or {}
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def call(self, function: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
        """Raises the `InputError` or `RepairError` that `function` raised. Any other loses the child."""
        if self._process is None:
            self._start()
        else:
            self._log.seek(0)  # The child shares this offset.
            self._log.truncate()
        phase, patience = "start", PATIENCE
        try:
            self._connection.send((function, args, kwargs))
            while self._connection.poll(patience):
                kind, value = self._connection.recv()
                if kind == "return":
                    return value  # type: ignore[no-any-return]
                if kind == "raise":
                    raise value
                phase, patience, status = value
                patience = self._limits.get(phase, patience)
                if self._on_status:
                    self._on_status(status)
        except (EOFError, OSError):
            reason = self._obituary()
            if message := disk.lack_of_room(f"{reason} {self.native_error()} {self.last_words()}"):
                raise InputError(message) from None
            raise Lost(phase, False, reason) from None
        self.stop()
        raise Lost(phase, True, f"no end after {patience:g} s, so the process was killed")

    def diagnostics(self) -> list[str]:
        """What the latest call wrote to stderr. Of a long text, the beginning and the end."""
        file, size = self._log.fileno(), os.fstat(self._log.fileno()).st_size
        text = os.pread(file, _LOG_BYTES, 0) + os.pread(file, _LOG_BYTES, max(size - _LOG_BYTES, _LOG_BYTES))
        return text.decode(errors="replace").splitlines()

    def native_error(self) -> str:
        """The first complaint of a compiler or a runtime in the latest call, or nothing."""
        return next(filter(_NATIVE_ERROR.search, self.diagnostics()), "")

    def last_words(self) -> str:
        """The last line that the latest call wrote to stderr, such as the end of a traceback."""
        return next((line for line in reversed(self.diagnostics()) if line.strip()), "")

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
        self._scratch.cleanup()

    def _start(self) -> None:
        disk.require_room()
        self._log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (it outlives the process)
        # A child that is killed in the midst of a compile cannot remove its own files.
        self._scratch = tempfile.TemporaryDirectory(prefix="triton-hcu-fix-", ignore_cleanup_errors=True)
        self._connection, theirs = Pipe()
        python = [sys.executable, "-u", *(flag for flag, is_set in _FLAGS.items() if is_set)]
        environment = {**os.environ, "TMPDIR": self._scratch.name, **self._environment}
        environment.pop("PYTHONOPTIMIZE", None)  # It would strip the asserts that cases check with.
        with theirs:
            self._process = subprocess.Popen(
                [*python, "-c", _BOOTSTRAP.format(prelude=self._prelude), str(theirs.fileno()), *sys.path],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=2,  # What the child prints must stay out of a command's JSON.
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


def run(command: Sequence[str], environment: Mapping[str, str], stdout: TextIO | None = None) -> int:
    """A user's own command, on this terminal. Returns its exit status, or minus the signal that killed it."""
    try:
        return subprocess.call(command, env=environment, stdout=stdout)
    except OSError as error:
        raise InputError(f"cannot run {command[0]}: {error.strerror}") from None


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
            connection.send(("raise", InputError(str(error))))
        except RepairError as error:
            connection.send(("raise", RepairError(str(error))))
        except Exception as error:
            if not (message := disk.lack_of_room(error)):
                raise
            connection.send(("raise", InputError(message)))


def _listen(connection: Connection, requests: "queue.SimpleQueue[bytes]") -> None:
    """In a thread of its own, so that a child whose parent was killed lets go of the device."""
    with contextlib.suppress(EOFError, OSError):
        while True:
            requests.put(connection.recv_bytes())
    os._exit(1)

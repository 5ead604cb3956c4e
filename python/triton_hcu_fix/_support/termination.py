"""Ends a command on SIGTERM or SIGHUP with nothing left behind: no process, and no temporary folder."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NoReturn

_SIGNALS = (signal.SIGTERM, signal.SIGHUP)
#: How long children have to end by themselves, and then how long this process has.
_GRACE = 2.0

#: Called if a user's program catches `Terminated` and goes on, so that no `finally` of ours is reached.
last_resorts: list[Callable[[], object]] = []
#: The signal that has arrived, and when to stop waiting for the command to unwind.
_arrived: tuple[int, float] | None = None


class Terminated(KeyboardInterrupt):
    """Raised in the main thread. Programs such as pytest stop for it, as they do for Ctrl-C."""


@contextlib.contextmanager
def handled() -> Iterator[None]:
    """Surrounds a command. After a signal, the process dies of it once the command has unwound."""
    is_main = threading.current_thread() is threading.main_thread()
    for number in _SIGNALS:
        if is_main and signal.getsignal(number) is signal.SIG_DFL:  # Not under `nohup`.
            signal.signal(number, _on_signal)
    try:
        yield
    finally:
        if _arrived:
            _die(_arrived[0])
        if is_main:
            _restore()


def check() -> None:
    """Raises `Terminated` again, in case a user's program has caught it."""
    if _arrived:
        raise Terminated


def _restore() -> None:
    global _arrived
    _arrived = None
    for number in _SIGNALS:
        if signal.getsignal(number) is _on_signal:
            signal.signal(number, signal.SIG_DFL)


def _on_signal(number: int, frame: object) -> None:
    global _arrived
    if _arrived:
        # `timeout` signals twice, and that must not cut the cleaning short.
        if time.monotonic() >= _arrived[1]:
            _die(number)
        return
    _arrived = number, float("inf")
    _end_descendants()
    _arrived = number, time.monotonic() + _GRACE
    reminder = threading.Timer(_GRACE, signal.pthread_kill, (threading.get_ident(), number))
    reminder.daemon = True
    reminder.start()
    raise Terminated


def _die(number: int) -> NoReturn:
    _end_descendants()
    for last_resort in last_resorts:
        last_resort()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # The first process of a container is immune to its own signals.


def _parents() -> dict[int, int]:
    """The parent of each living process."""
    parents = {}
    for file in Path("/proc").glob("[0-9]*/"):
        with contextlib.suppress(OSError, ValueError):
            state, parent, *_ = (file / "stat").read_bytes().rpartition(b")")[2].split()
            if state != b"Z":
                parents[int(file.name)] = int(parent)
    return parents


def _family(known: Collection[int]) -> dict[int, int]:
    """Those of `known` that live, and all that descends from them or from this process, with parents."""
    parents, members = _parents(), {os.getpid(), *known}
    while new := {pid for pid, parent in parents.items() if parent in members} - members:
        members |= new
    return {pid: parents[pid] for pid in members - {os.getpid()} if pid in parents}


def _signal_and_wait(family: dict[int, int], chosen: set[int], number: int, seconds: float) -> dict[int, int]:
    for pid in chosen:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)
    deadline = time.monotonic() + seconds
    while (family := _family(family)) and time.monotonic() < deadline:
        time.sleep(0.02)
    return family


def _end_descendants() -> None:
    """By ancestry: a user's command shares our process group, and its children may have their own."""
    family = _family(())
    family = _signal_and_wait(family, {*family}, signal.SIGTERM, _GRACE)
    # The youngest first, since a parent may be waiting for them before it cleans up.
    family = _signal_and_wait(family, {*family} - {*family.values()}, signal.SIGKILL, _GRACE / 2)
    _signal_and_wait(family, {*family}, signal.SIGKILL, 0)


# A pool of forked workers is ended with SIGTERM, and expects them to die of it at once.
os.register_at_fork(after_in_child=_restore)

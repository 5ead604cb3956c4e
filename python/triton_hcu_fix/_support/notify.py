"""Tells the user that something is not repaired: one warning, or an error under `strict`."""

import contextlib
import sys
import threading
import warnings

from .errors import RepairError
from .terminal import printable

_said: set[str] = set()
_lock = threading.Lock()


class RepairWarning(RuntimeWarning):
    """A kernel may hang or give wrong values, because it was not repaired or not in full."""


def _labelled(message: str) -> str:
    return f"triton-hcu-fix: {printable(message)}"


def warn(message: str) -> None:
    # Python's own once-only registry is cleared whenever a library touches the warning filters.
    with _lock:
        if message in _said:
            return
        _said.add(message)
    warnings.warn(_labelled(message), RepairWarning, stacklevel=2)


def warn_during_import(message: str) -> None:
    """Like `warn`, but never raises, even under `-W error`."""
    try:
        warn(message)
    except RepairWarning as warning:
        with contextlib.suppress(OSError, ValueError):
            print(warning, file=sys.stderr)


def complain(message: str, strict: bool, cause: BaseException | None = None) -> None:
    if strict:
        raise RepairError(_labelled(message)) from cause
    warn(message)


def log(message: str) -> None:
    """In one write, because a job's processes share their stderr. A closed one must not fail the job."""
    with contextlib.suppress(OSError, ValueError, AttributeError):
        sys.stderr.write(f"{_labelled(message)}\n")
        sys.stderr.flush()


def summary(error: BaseException) -> str:
    """An exception on one short line. A compiler's message can hold a whole module."""
    text = " ".join(str(error).split())
    text = text if len(text) <= 300 else f"{text[:300]}..."
    return text if isinstance(error, RepairError) else f"{type(error).__name__}: {text}"

"""A status line on stderr for work that turns out to be long."""

import shutil
import sys
import time

from .._support.terminal import is_interactive, printable

_QUIET_SECONDS = 2.0
#: Where a line cannot be redrawn, as in a log.
_LOG_SECONDS = 10.0


class StatusLine:
    def __init__(self) -> None:
        self._interactive = is_interactive(sys.stderr)
        self._due = time.monotonic() + (_QUIET_SECONDS if self._interactive else _LOG_SECONDS)
        self._drawn = False

    def show(self, text: str) -> None:
        if time.monotonic() < self._due:
            return
        if self._interactive:
            self._drawn = True
            sys.stderr.write(f"\r{printable(text)[: shutil.get_terminal_size().columns - 1]}\x1b[K")
        else:
            self._due = time.monotonic() + _LOG_SECONDS
            sys.stderr.write(f"{printable(text)}\n")
        sys.stderr.flush()

    def clear(self) -> None:
        if self._drawn:
            self._drawn = False
            sys.stderr.write("\r\x1b[K")
            sys.stderr.flush()


def describe_progress(instructions: int, finished: int, workgroups: int) -> str:
    return f"{finished} of {workgroups} workgroups finished after {instructions / 1e6:,.0f}M instructions"

"""A status line on stderr, for work that turns out to be long."""

import shutil
import sys
import time
from collections.abc import Callable

from .terminal import is_interactive, printable

_QUIET_SECONDS = 2.0
_REDRAW_SECONDS = 0.1
#: Where a line cannot be redrawn, as in a log.
_LOG_SECONDS = 10.0
#: Fewer things than this are done before a bar could be read.
_FEWEST_FOR_A_BAR = 50


class StatusLine:
    def __init__(self, at_once: bool = False) -> None:
        """Nothing shows in the first seconds, unless the work is known to be long."""
        self._interactive = is_interactive(sys.stderr)
        quiet = _QUIET_SECONDS if self._interactive else _LOG_SECONDS
        self._due = time.monotonic() + (0 if at_once else quiet)
        self._drawn = False

    def show(self, text: str) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + (_REDRAW_SECONDS if self._interactive else _LOG_SECONDS)
        if self._interactive:
            self._drawn = True
            sys.stderr.write(f"\r{printable(text)[: shutil.get_terminal_size().columns - 1]}\x1b[K")
        else:
            sys.stderr.write(f"{printable(text)}\n")
        sys.stderr.flush()

    def clear(self) -> None:
        """Call before printing anything else."""
        if self._drawn:
            self._drawn = False
            sys.stderr.write("\r\x1b[K")
            sys.stderr.flush()


class Bar(StatusLine):
    """A status line that counts `things`, on a terminal only."""

    def __init__(self, things: str, count: Callable[[], int]) -> None:
        """`count` may cost a walk of a folder, so it is not called for a log."""
        super().__init__(at_once=True)
        self._things = things
        self._total = count() if self._interactive else 0
        self._done = 0

    def advance(self) -> None:
        self._done += 1
        if self._total >= _FEWEST_FOR_A_BAR:
            total = max(self._total, self._done)  # A cache that is in use grows.
            self.show(f"[{'#' * (30 * self._done // total):-<30}] {self._done}/{total} {self._things}")


def describe_progress(instructions: int, finished: int, workgroups: int) -> str:
    return f"{finished} of {workgroups} workgroups finished after {instructions / 1e6:,.0f}M instructions"

"""A progress bar on standard error, for a terminal and an audit that takes a while."""

import os
import time
from collections.abc import Callable
from typing import TextIO

from .._support.terminal import is_interactive

_FEWEST_KERNELS = 50
_REDRAW_SECONDS = 0.1


class Progress:
    def __init__(self, stream: TextIO, count: Callable[[], int]) -> None:
        """`count` costs a walk of the cache, so it is called only for a terminal."""
        self._stream = stream
        self._total = count() if is_interactive(stream) else 0
        self._done = 0
        self._drawn_at: float | None = None

    def advance(self) -> None:
        self._done += 1
        now = time.monotonic()
        if self._total < _FEWEST_KERNELS or (self._drawn_at and now - self._drawn_at < _REDRAW_SECONDS):
            return
        total = max(self._total, self._done)  # A cache that is in use grows.
        label = f"{self._done}/{total} kernels"
        columns = os.get_terminal_size(self._stream.fileno()).columns or 80
        width = max(0, min(40, columns - len(label) - 4))
        print(
            f"\r[{'#' * (width * self._done // total):-<{width}}] {label}",
            end="",
            file=self._stream,
            flush=True,
        )
        self._drawn_at = now

    def clear(self) -> None:
        """Call before printing anything else."""
        if self._drawn_at:
            print("\r\x1b[K", end="", file=self._stream, flush=True)
        self._drawn_at = None

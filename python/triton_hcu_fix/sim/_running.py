"""Stops the launches of other threads when the program ends.

Signals reach only the main thread, and Python aborts if it shuts down while a thread is in the executor.
"""

import atexit
import contextlib
import os
import threading
from collections.abc import Callable, Iterator

Progress = Callable[[int, int], object]

#: A launch reports progress ten times a second, unless the user's own function for that blocks.
_PATIENCE = 5.0
#: For each launch in progress, the events that ask it to stop and say that it has.
_launches: set[tuple[threading.Event, threading.Event]] = set()


@contextlib.contextmanager
def stoppable(progress: Progress | None) -> Iterator[Progress]:
    """Surrounds a launch, which must report its progress to the function that this yields."""
    stop, stopped = entry = threading.Event(), threading.Event()

    def report(instructions: int, finished: int) -> None:
        if stop.is_set():
            raise SystemExit  # Ends a thread without a traceback.
        if progress:
            progress(instructions, finished)

    _launches.add(entry)
    try:
        yield report
    finally:
        _launches.discard(entry)
        stopped.set()


def stop_all() -> None:
    launches = _launches.copy()
    for stop, _ in launches:
        stop.set()
    for _, stopped in launches:
        stopped.wait(_PATIENCE)


atexit.register(stop_all)
os.register_at_fork(after_in_child=_launches.clear)

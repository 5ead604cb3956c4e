"""Judges kernels in a child process. A compiler can abort or hang, and must not take a campaign with it."""

import concurrent.futures
import multiprocessing
import os
import signal
import tempfile
import time

_SECONDS_A_KERNEL = 300


class Worker:
    def __init__(self):
        self._child = None

    def compare(self, path):
        """The journal's record for this case, but for its name and features."""
        context = multiprocessing.get_context("spawn")
        self._child = self._child or concurrent.futures.ProcessPoolExecutor(1, context)
        try:
            return self._child.submit(_compare, path).result()
        except concurrent.futures.BrokenExecutor:
            self.stop()
            return {"repaired": "crash", "detail": "a build died or hung", "stock": "not run", "seconds": 0}

    def stop(self):
        if self._child:
            self._child.shutdown()
            self._child = None


def _compare(path):
    import support

    from .judge import compare

    signal.alarm(_SECONDS_A_KERNEL)
    with open(os.devnull, "w") as null:
        os.dup2(null.fileno(), 2)  # The host dumps each module that it cannot compile.
    start = time.process_time()
    with tempfile.TemporaryDirectory() as cache, support.environment(TRITON_CACHE_DIR=cache):
        # The name ends in a digest, so each kernel has schedules of its own, and the same ones every time.
        repaired, stock = compare(path, first_seed=int(path.stem[-4:], 16))
    signal.alarm(0)
    seconds = round(time.process_time() - start, 3)
    return {
        "repaired": repaired.outcome,
        "detail": repaired.detail,
        "stock": stock.outcome,
        "seconds": seconds,
    }

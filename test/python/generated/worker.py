"""Judges kernels in a child process. A compiler can abort or hang, and must not take a campaign with it."""

import functools
import gc
import os
import re
import tempfile
import time

import support
from triton_hcu_fix._support import child

from . import host
from .judge import STEP_LIMIT, Verdict, judge, narrowed

_SECONDS_A_BUILD = 300
#: Stock doubles the cost. It is judged if the repaired build fails, and for one in so many of the rest.
STOCK_SAMPLE = 16
#: A process keeps every kernel that it has compiled, but starting one costs as much as ten kernels.
_BUILDS_A_PROCESS = 500
#: Failures that no repair concerns: in the host's general passes, and 3.1's at any comparison of bfloat16.
_HOSTS_OWN = re.compile(r"\bin make_ttg?ir\b|'llvm.fcmp' op .* but got 'i16'")


class Worker:
    def __init__(self, folders=()):
        """`folders` hold the Triton to use. With none, it is the installed one."""
        prelude = f"sys.path[:0] = {list(map(str, folders))!r}; import faulthandler; faulthandler.enable()"
        # A build may bring a `sitecustomize`, which only the variable lets Python find in time.
        path = os.pathsep.join([*map(str, folders), *filter(None, [os.environ.get("PYTHONPATH")])])
        self._child = child.Child(
            environment={"PYTHONPATH": path, "MLIR_DISABLE_MULTITHREADING": "1"}, prelude=prelude
        )
        self._seconds = self._builds = 0

    def host(self):
        return self._child.call(host.installed)

    def compare(self, path, stock_sample=1):
        """What the journal says of this case. Only one in `stock_sample` can be found narrower than stock."""
        # The name ends in a digest, so each kernel has schedules of its own, and the same ones every time.
        seed, self._seconds = int(path.stem[-4:], 16), 0
        repaired, stock = self._judge(path, first_seed=seed), Verdict("not run")
        outcome, detail = repaired[:2]
        is_sampled = int(path.stem[-8:-4], 16) % stock_sample == 0
        if outcome != "refused" and (outcome != "ok" or is_sampled):
            # Many of stock's hangs end only at the limit.
            limit = min(STEP_LIMIT, 100_000 + 10 * repaired.instructions)
            stock = self._judge(path, repaired=False, first_seed=seed, step_limit=limit)
        if outcome == stock.outcome == "ok" and (detail := narrowed(repaired, stock)):
            outcome = "narrower"
        elif outcome == stock.outcome == "no-load":
            outcome = "too-large"
        elif outcome == "host-crash" and stock.outcome not in ("host-crash", "compile-error"):
            outcome = "compile-error"
        return {"repaired": outcome, "detail": detail, "stock": stock.outcome, "seconds": self._seconds}

    def stop(self):
        self._child.stop()

    def _judge(self, path, **how):
        """Adds an outcome: "host-crash", for a failure to compile that is the host's own."""
        self._builds += 1
        if self._builds % _BUILDS_A_PROCESS == 0:
            self.stop()
        try:
            verdict, seconds = self._child.call(_timed, path, **how)
            self._seconds = round(self._seconds + seconds, 3)
        except child.Lost as lost:
            verdict = Verdict("crash", f"{lost}: {self._child.last_words()[:300]}")
        if verdict.outcome not in ("compile-error", "crash"):
            return verdict
        is_general = any(map(_HOSTS_OWN.search, self._child.diagnostics()))
        detail = f"{self._child.native_error()[-300:]} {verdict.detail}".strip()
        return Verdict("host-crash" if is_general else verdict.outcome, detail)


@functools.cache
def _economise():
    """Leaves out what no verdict needs: hashing Triton for a cache that is thrown away, and linking."""
    import triton

    for module in (triton.runtime.cache, triton.compiler.compiler):
        module.triton_key = lambda: ""
    for backend in triton.backends.backends.values():
        if hasattr(backend.compiler, "make_hsaco"):
            backend.compiler.make_hsaco = staticmethod(lambda assembly, *_: assembly.encode())
    gc.freeze()
    gc.set_threshold(20_000)


def _timed(path, **how):
    _economise()
    child.enter("judge", patience=_SECONDS_A_BUILD)
    start = sum(os.times()[2:4]) + time.process_time()
    with tempfile.TemporaryDirectory() as cache, support.environment(TRITON_CACHE_DIR=cache):
        verdict = judge(path, **how)
    return verdict, sum(os.times()[2:4]) + time.process_time() - start

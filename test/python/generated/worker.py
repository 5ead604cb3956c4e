"""Judges kernels in a child process. A compiler can abort or hang, and must not take a campaign with it."""

import os
import re
import tempfile
import time

import support
from triton_hcu_fix._support import child

from .judge import STEP_LIMIT, Verdict, judge, narrowed

_SECONDS_A_BUILD = 300
#: Stock is judged where it can change the verdict, and for this share of the rest. It doubles the cost.
_STOCK_SAMPLE = 8
#: Failures that no repair concerns: in the host's general passes, and 3.1's at any comparison of bfloat16.
_HOSTS_OWN = re.compile(r"\bin make_ttg?ir\b|'llvm.fcmp' op .* but got 'i16'")


class Worker:
    def __init__(self, folders=()):
        """`folders` hold the Triton to use. With none, it is the installed one."""
        prelude = f"sys.path[:0] = {list(map(str, folders))!r}; import faulthandler; faulthandler.enable()"
        self._child = child.Child(prelude=prelude)
        self._seconds = 0

    def compare(self, path, with_stock=True):
        """What the journal says of this case. Only `with_stock` can it be found narrower than stock."""
        # The name ends in a digest, so each kernel has schedules of its own, and the same ones every time.
        seed, self._seconds = int(path.stem[-4:], 16), 0
        repaired, stock = self._judge(path, first_seed=seed), Verdict("not run")
        outcome, detail = repaired[:2]
        is_sampled = int(path.stem[-8:-4], 16) % _STOCK_SAMPLE == 0
        if outcome != "refused" and (outcome != "ok" or with_stock or is_sampled):
            # Many of stock's hangs end only at the limit.
            limit = min(STEP_LIMIT, 100_000 + 10 * repaired.instructions)
            stock = self._judge(path, repaired=False, first_seed=seed, step_limit=limit)
        if outcome == stock.outcome == "ok" and (detail := narrowed(repaired, stock)):
            outcome = "narrower"
        elif outcome == "host-crash" and stock.outcome not in ("host-crash", "compile-error"):
            outcome = "compile-error"
        return {"repaired": outcome, "detail": detail, "stock": stock.outcome, "seconds": self._seconds}

    def stop(self):
        self._child.stop()

    def _judge(self, path, **how):
        """Adds an outcome: "host-crash", for a failure to compile that is the host's own."""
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


def _timed(path, **how):
    child.enter("judge", patience=_SECONDS_A_BUILD)
    start = sum(os.times()[2:4]) + time.process_time()
    with tempfile.TemporaryDirectory() as cache, support.environment(TRITON_CACHE_DIR=cache):
        verdict = judge(path, **how)
    return verdict, sum(os.times()[2:4]) + time.process_time() - start

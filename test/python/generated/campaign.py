"""Judges thousands of generated kernels. Each verdict goes to a journal at once, so a run can be resumed."""

import collections
import concurrent.futures
import contextlib
import itertools
import json
import multiprocessing
import os
import signal
import tempfile
import time

import hypothesis

from .programs import programs

_BATCH = 500
_MOST_ALIKE = 0.7
_SECONDS_A_KERNEL = 300
_SETTINGS = hypothesis.settings(
    database=None,
    deadline=None,
    derandomize=False,
    report_multiple_bugs=False,
    suppress_health_check=list(hypothesis.HealthCheck),
)


def explore(seed, examples, test):
    """Calls `test` on seeded programs. If it raises, Hypothesis shrinks the program and raises that."""
    settings = hypothesis.settings(_SETTINGS, max_examples=examples, phases=["generate", "shrink"])

    @hypothesis.seed(seed)
    @settings
    @hypothesis.given(programs())
    def run(program):
        test(program)

    run()


def _work(path, first_seed):
    """Runs in the worker, whose output would be the host's dump of each module that it cannot compile."""
    import support

    from .judge import compare

    signal.alarm(_SECONDS_A_KERNEL)
    with open(os.devnull, "w") as null:
        os.dup2(null.fileno(), 2)
    start = time.process_time()
    with tempfile.TemporaryDirectory() as cache, support.environment(TRITON_CACHE_DIR=cache):
        repaired, stock = compare(path, first_seed)
    signal.alarm(0)
    seconds = round(time.process_time() - start, 3)
    return {
        "repaired": repaired.outcome,
        "detail": repaired.detail,
        "stock": stock.outcome,
        "seconds": seconds,
    }


class _Failed(Exception):
    pass


class Campaign:
    """`folder` gets `journal.jsonl`, and a case file for each kernel that fails though repaired."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self._journal = folder / "journal.jsonl"
        self.records = {}
        for line in self._journal.read_text().splitlines() if self._journal.exists() else ():
            with contextlib.suppress(json.JSONDecodeError):  # A killed run may leave half a line.
                record = json.loads(line)
                self.records[record["name"]] = record
        self._worker = None
        self._last = frozenset()
        self._shrinking = False

    def run(self, count, seed, shrink=False):
        """Judges kernels until there are `count`. With `shrink`, returns the first failure, shrunk."""
        try:
            for name in self.failures():
                self._judge(name, self.records[name]["features"])
            for batch in itertools.count():
                if len(self.records) >= count:
                    return None
                explore(f"{seed}/{batch}", _BATCH, lambda program: self._try(program, count, shrink))
                self._stop_worker()  # It keeps every kernel that it has compiled.
        except _Failed as failure:
            return self.folder / f"{failure.args[0]}.py"
        finally:
            self._stop_worker()

    def failures(self):
        return [name for name, record in self.records.items() if record["repaired"] != "ok"]

    def summary(self):
        records = self.records.values()
        lines = [f"{len(records)} kernels in {sum(record['seconds'] for record in records):.0f} CPU-seconds"]
        for build in ("stock", "repaired"):
            outcomes = collections.Counter(record[build] for record in records if record[build] != "ok")
            kinds = "".join(f", {count} {outcome}" for outcome, count in outcomes.most_common())
            lines.append(f"{build}: {outcomes.total()} fail{kinds}")
        return "; ".join(lines)

    def _try(self, program, count, shrink):
        # Hypothesis follows each example with near copies of it, which would waste most of a campaign.
        last, self._last = self._last, program.features
        is_new = len(last & program.features) < _MOST_ALIKE * len(last | program.features)
        if program.name not in self.records:
            if not (self._shrinking or (is_new and len(self.records) < count)):
                return
            (self.folder / f"{program.name}.py").write_text(program.source)
            self._judge(program.name, sorted(program.features))
        if shrink and self.records[program.name]["repaired"] != "ok":
            self._shrinking = True
            raise _Failed(program.name)

    def _judge(self, name, features):
        path = self.folder / f"{name}.py"
        record = self.records[name] = {"name": name, **self._in_worker(path), "features": features}
        with self._journal.open("a") as journal:
            journal.write(f"\n{json.dumps(record)}")
        if record["repaired"] == "ok":
            path.unlink()
        else:
            print(f"{path}: {record['repaired']}: {record['detail'].splitlines()[0]}", flush=True)
        if len(self.records) % 100 == 0:
            print(self.summary(), flush=True)

    def _in_worker(self, path):
        """A compiler can abort or hang, and must not take the campaign with it."""
        context = multiprocessing.get_context("spawn")
        self._worker = self._worker or concurrent.futures.ProcessPoolExecutor(1, context)
        try:
            return self._worker.submit(_work, path, int(path.stem[-4:], 16)).result()
        except concurrent.futures.BrokenExecutor:
            self._stop_worker()
            return {"repaired": "crash", "detail": "a compile died or hung", "stock": "not run", "seconds": 0}

    def _stop_worker(self):
        if self._worker:
            self._worker.shutdown()
            self._worker = None

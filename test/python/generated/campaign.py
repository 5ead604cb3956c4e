"""Judges thousands of generated kernels. Each verdict goes to a journal at once, so a run can be resumed."""

import collections
import concurrent.futures
import contextlib
import itertools
import json
import queue
import threading

import hypothesis

from .programs import Program, programs
from .worker import Worker

_EXAMPLES_A_BATCH = 1000
_MOST_ALIKE = 0.7


def explore(seed, examples, test):
    """Calls `test` on seeded programs. If it raises, Hypothesis shrinks the program and raises that."""

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=examples,
        phases=["generate", "shrink"],
        database=None,
        deadline=None,
        derandomize=False,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(programs())
    def run(program):
        test(program)

    run()


def _batch(seed):
    """Hypothesis follows each example with near copies of it, which would waste most of a campaign."""
    drawn = []
    explore(seed, _EXAMPLES_A_BATCH, drawn.append)
    return {
        program.name: program
        for last, program in itertools.pairwise(drawn)
        if len(last.features & program.features) < _MOST_ALIKE * len(last.features | program.features)
    }


class _Failed(Exception):
    pass


class Campaign:
    """`folder` gets `journal.jsonl`, and a case file for each kernel that fails though repaired."""

    def __init__(self, folder, jobs=1):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self._journal = folder / "journal.jsonl"
        self.records = {}
        for line in self._journal.read_text().splitlines() if self._journal.exists() else ():
            with contextlib.suppress(json.JSONDecodeError):  # A killed run may leave half a line.
                record = json.loads(line)
                self.records[record["name"]] = record
        self._workers = [Worker() for _ in range(jobs)]
        self._idle = queue.SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._lock = threading.Lock()

    def run(self, count, seed):
        """Judges the failures so far anew, then new kernels until there are `count`."""
        self._judge_all([(self._saved(name), self.records[name]["batch"]) for name in self.failures()])
        for number in itertools.count():
            if len(self.records) >= count:
                return
            batch = f"{seed}/{number}"
            new = [(program, batch) for name, program in _batch(batch).items() if name not in self.records]
            self._judge_all(new[: count - len(self.records)])

    def shrink(self, name):
        """Replays the batch that drew this failure, and returns the path of the smallest that fails alike."""
        failure, reached = self.records[name], False

        def test(program):
            nonlocal reached
            reached |= program.name == name
            if reached and self._verdict(program)["repaired"] == failure["repaired"]:
                raise _Failed(program)

        try:
            explore(failure["batch"], _EXAMPLES_A_BATCH, test)
        except _Failed as smallest:
            path = self.folder / f"smallest_{name}.py"
            path.write_text(smallest.args[0].source)
            return path
        finally:
            self._stop_workers()
        return self.folder / f"{name}.py"  # The generator has changed since.

    def failures(self):
        return [name for name, record in self.records.items() if record["repaired"] != "ok"]

    def summary(self):
        records = self.records.values()
        parts = [f"{len(records)} kernels in {sum(record['seconds'] for record in records):.0f} CPU-seconds"]
        for build in ("stock", "repaired"):
            outcomes = collections.Counter(record[build] for record in records if record[build] != "ok")
            kinds = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
            parts.append(f"{build} fails {outcomes.total()}" + f" ({kinds})" * bool(kinds))
        return "; ".join(parts)

    def _saved(self, name):
        return Program((self.folder / f"{name}.py").read_text(), frozenset(self.records[name]["features"]))

    def _judge_all(self, work):
        threads = concurrent.futures.ThreadPoolExecutor(len(self._workers))
        try:
            list(threads.map(lambda each: self._judge(*each), work))
        finally:
            threads.shutdown(cancel_futures=True)
            self._stop_workers()  # They keep every kernel that they have compiled.

    def _judge(self, program, batch):
        verdict, path = self._verdict(program), self.folder / f"{program.name}.py"
        record = {"name": program.name, **verdict, "batch": batch, "features": sorted(program.features)}
        with self._lock, self._journal.open("a") as journal:
            if verdict["repaired"] != "ok":
                path.write_text(program.source)
                print(f"{path}: {verdict['repaired']}: {verdict['detail'].splitlines()[0]}", flush=True)
            journal.write(f"\n{json.dumps(record)}")
            is_new, self.records[program.name] = program.name not in self.records, record
            if is_new and len(self.records) % 250 == 0:
                print(self.summary(), flush=True)
        if verdict["repaired"] == "ok":
            path.unlink(missing_ok=True)

    def _verdict(self, program):
        worker, path = self._idle.get(), self.folder / f"{program.name}.py"
        try:
            path.write_text(program.source)
            return worker.compare(path)
        finally:
            if program.name not in self.records:
                path.unlink()
            self._idle.put(worker)

    def _stop_workers(self):
        for worker in self._workers:
            worker.stop()

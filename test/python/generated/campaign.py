"""Judges thousands of generated kernels. Each verdict goes to a journal at once, so a run can be resumed."""

import collections
import concurrent.futures
import contextlib
import itertools
import json
import tempfile
import threading
from pathlib import Path

import hypothesis
import support

from .host import Host
from .programs import Program, programs
from .worker import STOCK_SAMPLE, Worker
from .writer import WIDE

_EXAMPLES_A_BATCH = 300
_MOST_ALIKE = 0.7
#: Of the kernels whose accesses could be narrowed, one in so many is compared with stock.
_WIDE_SAMPLE = 4
#: The host cannot compile or load these kernels, with or without the repair, so they do not count.
_NOT_JUDGED = ("refused", "host-crash", "too-large")


def explore(seed, examples, test, host=None):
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
    @hypothesis.given(programs(host or Host()))
    def run(program):
        test(program)

    run()


def _batch(seed, host):
    """Hypothesis follows each example with near copies of it, which would waste most of a campaign."""
    drawn = []
    explore(seed, _EXAMPLES_A_BATCH, drawn.append, host)
    return {
        program.name: program
        for last, program in itertools.pairwise(drawn)
        if len(last.features & program.features) < _MOST_ALIKE * len(last.features | program.features)
    }


class _Failed(Exception):
    pass


class Campaign:
    """`folder` gets `journal.jsonl`, and a case file for each kernel that fails though repaired.

    hosts: for each name, the folders that hold that Triton. The batches go to them in turn.
    label: noted with each verdict, such as the commit.
    """

    def __init__(self, folder, hosts=None, jobs=1, label="", always_stock=False):
        self.folder, self._jobs, self._label, self._always_stock = folder, jobs, label, always_stock
        self._hosts = hosts or {support.installed_triton(): ()}
        folder.mkdir(parents=True, exist_ok=True)
        self._journal = folder / "journal.jsonl"
        self.records = {}
        for line in self._journal.read_text().splitlines() if self._journal.exists() else ():
            with contextlib.suppress(json.JSONDecodeError):  # A killed run may leave half a line.
                record = json.loads(line)
                self.records[record["name"]] = record
        self._lock, self._started = threading.Lock(), {}

    def run(self, count, seed):
        """Judges the failures so far anew, then new kernels until `count` have been judged."""
        try:
            self._run(count, seed)
        finally:
            for worker in itertools.chain(*self._started.values()):
                worker.stop()

    def _workers(self, host):
        if host not in self._started:
            self._started[host] = [Worker(self._hosts[host]) for _ in range(self._jobs)]
        return self._started[host]

    def _run(self, count, seed):
        for host in self._hosts:
            failed = [self.records[name] for name in self.failures() if self.records[name]["host"] == host]
            self._judge_all(host, [(self._saved(record), record["batch"]) for record in failed])
        done = {record["batch"] for record in self.records.values()}
        latest = next(number for number in itertools.count() if f"{seed}/{number + 1}" not in done)
        for number in itertools.count(latest):
            if len(self.judged()) >= count:
                return
            batch, host = f"{seed}/{number}", list(self._hosts)[number % len(self._hosts)]
            drawn = _batch(batch, self._workers(host)[0].host())
            new = [(program, batch) for name, program in drawn.items() if name not in self.records]
            self._judge_all(host, new, count)
            print(f"{len(self.judged())} judged, {len(self.failures())} failed, after {host}", flush=True)

    def shrink(self, name):
        """Replays the batch that drew this failure, and returns the path of the smallest that fails alike."""
        failure, reached = self.records[name], False
        worker = Worker(self._hosts[failure["host"]])

        def test(program):
            nonlocal reached
            reached |= program.name == name
            if reached and self._verdict(worker, program)["repaired"] == failure["repaired"]:
                raise _Failed(program)

        try:
            explore(failure["batch"], _EXAMPLES_A_BATCH, test, worker.host())
        except _Failed as smallest:
            path = self.folder / f"smallest_{name}.py"
            path.write_text(smallest.args[0].source)
            return path
        finally:
            worker.stop()
        return self.folder / f"{name}.py"  # The generator has changed since.

    def judged(self):
        return [record for record in self.records.values() if record["repaired"] not in _NOT_JUDGED]

    def failures(self):
        return [record["name"] for record in self.judged() if record["repaired"] != "ok"]

    def summary(self):
        """A line for each host and one for all, then the kernels that the repair has made worse."""
        by_host = collections.defaultdict(list)
        for record in self.records.values():
            by_host[record["host"]].append(record)
        groups = [*sorted(by_host.items()), ("in all", list(self.records.values()))]
        lines = [f"{host}: {_summary(records)}" for host, records in groups[len(groups) == 2 :]]
        harmed = [each for each in self.judged() if each["stock"] == "ok" != each["repaired"]]
        lines.append(f"Right as stock, but not once repaired: {len(harmed)}")
        return "\n".join(
            [*lines, *(f"  {each['name']}: {each['repaired']} on {each['host']}" for each in harmed)]
        )

    def _saved(self, record):
        return Program((self.folder / f"{record['name']}.py").read_text(), frozenset(record["features"]))

    def _judge_all(self, host, work, most=None):
        pending, self._count = collections.deque(work), len(self.judged())

        def drain(worker):
            while most is None or self._count < most:
                try:
                    program, batch = pending.popleft()
                except IndexError:
                    return
                self._note(program, {"host": host, "batch": batch, **self._verdict(worker, program)})

        threads = concurrent.futures.ThreadPoolExecutor(self._jobs)
        try:
            list(threads.map(drain, self._workers(host)))
        finally:
            pending.clear()
            threads.shutdown()

    def _note(self, program, verdict):
        record = {"name": program.name, **verdict, "label": self._label, "features": sorted(program.features)}
        path = self.folder / f"{program.name}.py"
        with self._lock, self._journal.open("a") as journal:
            if verdict["repaired"] in ("ok", "refused"):
                path.unlink(missing_ok=True)
            else:
                path.write_text(program.source)
                print(f"{path}: {verdict['repaired']}: {verdict['detail'].splitlines()[0]}", flush=True)
            journal.write(f"\n{json.dumps(record)}")
            self.records[program.name] = record
            self._count += verdict["repaired"] not in _NOT_JUDGED

    def _verdict(self, worker, program):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"{program.name}.py")
            path.write_text(program.source)
            sample = _WIDE_SAMPLE if WIDE in program.features else STOCK_SAMPLE
            return worker.compare(path, 1 if self._always_stock else sample)


def _summary(records):
    judged = [record for record in records if record["repaired"] not in _NOT_JUDGED]
    parts = [f"{len(judged)} kernels in {sum(record['seconds'] for record in records):.0f} CPU-seconds"]
    for build in ("repaired", "stock"):
        outcomes = collections.Counter(record[build] for record in judged if record[build] != "not run")
        ran, _ = outcomes.total(), outcomes.pop("ok", 0)
        parts.append(f"{build} fails {outcomes.total()} of {ran}{_kinds(outcomes)}")
    left_out = collections.Counter(
        record["repaired"] for record in records if record["repaired"] in _NOT_JUDGED
    )
    return "; ".join([*parts, f"{left_out.total()} more not judged{_kinds(left_out)}"])


def _kinds(outcomes):
    return f" ({', '.join(f'{count} {name}' for name, count in outcomes.most_common())})" * bool(outcomes)

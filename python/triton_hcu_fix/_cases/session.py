"""`repro`: decides where the cases run, and runs each of them stock and repaired."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .._support import settings as _settings
from .._support.errors import InputError
from .._support.progress import StatusLine
from .._support.terminal import printable
from ..sim.internal import DEFAULT_ARCH
from . import files, on_device, on_sim, probes, reports
from .results import Expectation, Machine, Result, Run, Trial
from .supervisor import COMPILE_LIMIT, Supervisor

#: Any 8 seeds in a row cover every kind of schedule.
SCHEDULES = 8
LAUNCHES = 50
TIME_LIMIT = 20.0
#: A few seconds at a microsecond a poll: within the time limit, and more than a probe's own bound.
POLLS = 1 << 22
_STEP_LIMIT = 400_000_000
#: Stock counts as endless at this many times the repaired build's longest launch, but never below the floor.
_STOCK_FACTOR, _STOCK_FLOOR = 50, 10_000_000
_ALARM = re.compile(r"triton-hcu-fix watchdog: .*? in a row(; last value seen: \S+)?")
#: How `tl.device_print` begins a line.
_PRINTED = "pid ("


@dataclass(frozen=True)
class Options:
    #: "sim", "device", or None for the device if the plugin repairs its backend.
    on: str | None = None
    stock: bool = False
    arch: str | None = None
    schedules: int | None = None
    noise: bool = False
    races: bool = False
    compile_limit: float = COMPILE_LIMIT
    #: On a device: the seconds after which a launch is killed, and the polls after which a wait gives up.
    time_limit: float = TIME_LIMIT
    polls: int = POLLS


def run(paths: Sequence[str], options: Options) -> tuple[Machine, list[Result], list[str]]:
    """`paths` are files and folders. Also returns a sentence for each kind of file that was left out."""
    cases, others = files.find(paths)
    notes = [f"Not run, since they define no KERNEL: {', '.join(others)}"] if others else []
    if options.on == "device":
        _refuse([path for path in cases if files.is_named_as_wrong(path)], paths)
    with Supervisor(options.compile_limit, status=StatusLine(), keeps_builds=True) as supervisor:
        session = _Session(options, supervisor)
        machine = session.survey()
        if machine.kind == "sim":
            return machine, session.on_sim(cases or files.built_in(reports)), notes
        cases = cases or [*files.built_in(reports), *files.built_in(probes)]
        safe = session.safe_to_launch(cases)
        if wrong := [path for path in cases if path not in safe]:
            _refuse(wrong, paths if safe else wrong)
            notes.append(f"Not launched, since they are wrong programs: {', '.join(wrong)}")
        return machine, session.on_device(safe), notes


def _refuse(wrong: Sequence[str], asked_for: Sequence[str]) -> None:
    for path in wrong:
        if path in asked_for:
            raise InputError(f"{path} is marked as a wrong program, which would hang the card: use --on sim")


class _Session:
    def __init__(self, options: Options, supervisor: Supervisor) -> None:
        self._options = options
        self._supervisor = supervisor
        arch, schedules = options.arch or DEFAULT_ARCH, options.schedules or SCHEDULES
        self._simulation = on_sim.Simulation(arch, schedules, options.noise, options.races)
        self._launches = options.schedules or LAUNCHES
        self._folder: str | None = None

    def survey(self) -> Machine:
        options, needed = self._options, self._supervisor.needed
        simulated = options.on == "sim" or (
            options.on is None and (options.arch or options.noise or options.races)
        )
        if not simulated:
            settings = (self._launches, options.time_limit, options.on == "device", options.stock)
            if machine := needed("looking for a device", on_device.survey, *settings):
                return machine
        return needed("starting Triton", on_sim.survey, self._simulation)

    def on_sim(self, paths: Sequence[str]) -> list[Result]:
        needed, run = self._supervisor.needed, self._supervisor.run
        expected = {path: needed(f"loading {path}", on_sim.validate, path) for path in self._each(paths)}
        results = []
        for path in self._each(paths):
            how = self._simulation._replace(races=self._simulation.races or "race" in expected[path].outcomes)
            fixed = run(on_sim.run, path, False, how, _STEP_LIMIT)
            results.append(
                Result(path, expected[path], fixed, run(on_sim.run, path, True, how, _stock_limit(fixed)))
            )
        return results

    def safe_to_launch(self, paths: Sequence[str]) -> dict[str, Expectation]:
        """A file that is named as a wrong program is not even imported."""
        expected = {
            path: self._supervisor.needed(f"loading {path}", on_device.validate, path)
            for path in self._each([path for path in paths if not files.is_named_as_wrong(path)])
        }
        return {path: each for path, each in expected.items() if not each.is_wrong_program}

    def on_device(self, cases: dict[str, Expectation]) -> list[Result]:
        results = [Result(path, expected, self._repaired(path)) for path, expected in cases.items()]
        # Last, because a hang may leave the card useless for what follows.
        if self._options.stock:
            for result in results:
                result.stock = self._alone(result.path, True)
        return results

    def _each(self, paths: Sequence[str]) -> Iterator[str]:
        """Each folder gets a child of its own, since cases in two may import helpers of the same name."""
        for path in paths:
            folder = os.path.dirname(os.path.abspath(path))
            if self._folder not in (None, folder):
                self._supervisor.child.stop()
            self._folder = folder
            yield path

    def _alone(self, path: str, stock: bool, polls: int = 0) -> Run:
        child = self._supervisor.child
        child.stop()
        launching = (self._launches, self._options.time_limit, self._options.stock, polls)
        run = self._supervisor.run(on_device.run, path, stock, *launching)
        said = child.diagnostics()
        if alarm := _ALARM.search("\n".join((*said, *run.worst.explanation))):
            run.trials[-1] = Trial("timeout", run.trials[-1].label, (printable(alarm[0]),))
        sys.stderr.writelines(f"{printable(line)}\n" for line in said if line.startswith(_PRINTED))
        return run

    def _repaired(self, path: str) -> Run:
        """Under the watchdog, unless the user has set it or the host cannot compile it."""
        if _settings.WATCHDOG in os.environ:
            return self._alone(path, False)
        run = self._alone(path, False, self._options.polls)
        if run.outcome != "compile-error":
            return run
        run = self._alone(path, False)
        if run.outcome != "compile-error":
            run.warnings += ("it does not compile with the watchdog, so it ran without",)
        return run


def _stock_limit(fixed: Run) -> int:
    if fixed.outcome == "timeout":
        return _STOCK_FLOOR
    if not fixed.longest:
        return _STEP_LIMIT
    return min(max(_STOCK_FACTOR * fixed.longest, _STOCK_FLOOR), _STEP_LIMIT)

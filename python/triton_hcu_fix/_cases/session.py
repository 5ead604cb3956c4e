"""Decides where the cases run, and runs each of them stock and repaired."""

import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ParamSpec, TypeVar

from .._support import settings as _settings
from .._support.child import Child, Lost
from .._support.errors import InputError
from .._support.progress import StatusLine
from .._support.terminal import printable
from ..sim.internal import DEFAULT_ARCH
from . import on_device, on_sim, probes, reports
from .results import Machine, Result, Run, Trial

_P = ParamSpec("_P")
_T = TypeVar("_T")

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
_FAILED_PASS = re.compile(r"Pipeline failed while executing \[`(\w+)`")


@dataclass(frozen=True)
class Options:
    #: "sim", "device", or None for the device if the plugin repairs its backend.
    on: str | None = None
    stock: bool = False
    arch: str | None = None
    schedules: int | None = None
    noise: bool = False
    races: bool = False
    #: On a device: the seconds after which a launch is killed, and the polls after which a wait gives up.
    time_limit: float = TIME_LIMIT
    polls: int = POLLS


def run(paths: Sequence[str], options: Options) -> tuple[Machine, list[Result]]:
    if options.on == "device":
        _refuse_wrong_programs(paths)
    session = _Session(options)
    try:
        machine = session.survey()
        if machine.kind == "sim":
            return machine, session.on_sim(paths or built_in(reports))
        _refuse_wrong_programs(paths)
        return machine, session.on_device(paths or [*built_in(reports), *built_in(probes)])
    finally:
        session.close()


def _refuse_wrong_programs(paths: Sequence[str]) -> None:
    for path in paths:
        if Path(path).name.startswith("userbug_"):
            raise InputError(f"{path} is named as a wrong program, which would hang the card: use --on sim")


def built_in(package: object) -> list[str]:
    folder = os.path.dirname(vars(package)["__file__"])
    return [os.path.join(folder, f"{name}.py") for name in vars(package)["NAMES"]]


class _Session:
    def __init__(self, options: Options) -> None:
        self._options = options
        arch, schedules = options.arch or DEFAULT_ARCH, options.schedules or SCHEDULES
        self._simulation = on_sim.Simulation(arch, schedules, options.noise, options.races)
        self._launches = options.schedules or LAUNCHES
        self._status = StatusLine()
        self._doing = "starting"
        # Broken stock builds would stay in the user's cache, and be errors in each later `check` of it.
        self._cache = tempfile.TemporaryDirectory(prefix="triton-hcu-fix-", ignore_cleanup_errors=True)
        is_chosen = "TRITON_CACHE_DIR" in os.environ or "TRITON_CACHE_MANAGER" in os.environ
        self._child = Child(self._show, {} if is_chosen else {"TRITON_CACHE_DIR": self._cache.name})

    def close(self) -> None:
        self._child.stop()
        self._cache.cleanup()
        self._status.clear()

    def survey(self) -> Machine:
        options = self._options
        simulated = options.on == "sim" or (
            options.on is None and (options.arch or options.noise or options.races)
        )
        if not simulated:
            settings = (self._launches, options.time_limit, options.on == "device", options.stock)
            if machine := self._needed("looking for a device", on_device.survey, *settings):
                return machine
        return self._needed("starting Triton", on_sim.survey, self._simulation)

    def on_sim(self, paths: Sequence[str]) -> list[Result]:
        for path in paths:
            self._needed(f"loading {path}", on_sim.validate, path)
        results = []
        for path in paths:
            fixed = self._run(on_sim.run, path, False, self._simulation, _STEP_LIMIT)
            stock = self._run(on_sim.run, path, True, self._simulation, _stock_limit(fixed))
            results.append(Result(Path(path).stem, fixed, stock))
        return results

    def on_device(self, paths: Sequence[str]) -> list[Result]:
        for path in paths:
            self._needed(f"loading {path}", on_device.validate, path)

        def alone(path: str, stock: bool, polls: int = 0) -> Run:
            self._child.stop()
            launching = (self._launches, self._options.time_limit, self._options.stock, polls)
            run = self._run(on_device.run, path, stock, *launching)
            said = self._child.diagnostics()
            if alarm := _ALARM.search("\n".join((*said, *run.worst.explanation))):
                run.trials[-1] = Trial("timeout", run.trials[-1].label, (printable(alarm[0]),))
            sys.stderr.writelines(f"{printable(line)}\n" for line in said if line.startswith(_PRINTED))
            return run

        def repaired(path: str) -> Run:
            """Under the watchdog, unless the user has set it or the host cannot compile it."""
            if _settings.WATCHDOG in os.environ:
                return alone(path, False)
            run = alone(path, False, self._options.polls)
            if run.outcome != "compile-error":
                return run
            run = alone(path, False)
            if run.outcome != "compile-error":
                run.warnings += ("it does not compile with the watchdog, so it ran without",)
            return run

        results = [Result(Path(path).stem, repaired(path)) for path in paths]
        # Last, because a hang may leave the card useless for what follows.
        if self._options.stock:
            for path, result in zip(paths, results, strict=True):
                result.stock = alone(path, True)
        return results

    def _show(self, status: str) -> None:
        self._status.show(f"{self._doing}: {status}" if status else self._doing)

    def _needed(self, doing: str, function: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
        """A step that nothing can follow if it fails."""
        self._doing = doing
        try:
            return self._child.call(function, *args, **kwargs)
        except Lost as lost:
            raise InputError(f"while {doing}, {lost}{self._last_words()}") from None

    def _run(self, function: Callable[..., Run], path: str, stock: bool, *settings: object) -> Run:
        self._doing = f"{Path(path).stem}, {'stock' if stock else 'repaired'}"
        try:
            run = self._child.call(function, path, stock, *settings)
        except Lost as lost:
            if lost.phase in ("load", "check"):
                raise InputError(f"{path}: in its {lost.phase} step, {lost}{self._last_words()}") from None
            # Not only a launch: after one hang, the next process may be unable to open the device.
            ended = "timeout" if lost.overran else "fault"
            reason = f"{lost}{self._last_words() if lost.phase == 'start' else ''}"
            run = Run([Trial("compile-error" if lost.phase == "compile" else ended, "", (reason,))])
        if run.outcome in ("compile-error", "fault"):
            explanation = (*self._complaints(), *run.worst.explanation)
            run.trials[run.trials.index(run.worst)] = replace(run.worst, explanation=explanation)
        return run

    def _complaints(self) -> Iterator[str]:
        """What a compiler or a runtime wrote to stderr, which its exception does not repeat."""
        if said := self._child.native_error():
            yield printable(_shortened(said))
        if found := _FAILED_PASS.search("\n".join(self._child.diagnostics())):
            yield f"in the host's pass {found[1]}"

    def _last_words(self) -> str:
        words = self._child.last_words()
        return words and f": {_shortened(words)}"


def _shortened(line: str) -> str:
    """Keeps the end too: a failed `assert` names its condition after a long path and signature."""
    return line if len(line) <= 400 else f"{line[:200]} ... {line[-200:]}"


def _stock_limit(fixed: Run) -> int:
    if fixed.outcome == "timeout":
        return _STOCK_FLOOR
    if not fixed.longest:
        return _STEP_LIMIT
    return min(max(_STOCK_FACTOR * fixed.longest, _STOCK_FLOOR), _STEP_LIMIT)

"""Which rules of the contract hold on this host. Only a run can clear one: no audit sees all faults."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ..._support.errors import InputError
from ...sim.internal import ARCHS
from .. import files, on_sim, rules
from ..results import Run
from . import builds
from .findings import COMPILE_ERROR, HOLDS, NOT_JUDGED, NOT_TRIED, Rule
from .survey import Target

#: `Supervisor.run`.
Runner = Callable[..., Run]

#: Any eight seeds in a row cover every kind of schedule.
_SCHEDULES = 8
_STEP_LIMIT = 5_000_000
_GLOBAL_STORE = re.compile(r"^(?!.*addrspace\(3\)).*(?:\bstore\b|st\.global|\.stg\b)", re.MULTILINE)
#: The verdicts that are not failures, from the worst.
_HARMLESS = (NOT_TRIED, NOT_JUDGED, HOLDS)


class _Verdict(NamedTuple):
    word: str
    cause: str = ""


class Contract:
    def __init__(self, run: Runner, target: Target) -> None:
        self._run = run
        self._target = target
        #: Why the latest build that the executor could not run was not judged.
        self.why_not_run = f"the executor cannot run code for {target}"

    def try_rule(self, rule: rules.Rule) -> Rule:
        stock, fixed = zip(*(self._try_case(name, rule.keeps_width) for name in rule.cases), strict=True)
        problems = [
            f"{name}: {each.cause}" for name, each in zip(rule.cases, fixed, strict=True) if each.cause
        ]
        return Rule(rule.number, rule.text, _worst(stock), _worst(fixed), problems)

    def _try_case(self, name: str, keeps_width: bool) -> tuple[_Verdict, _Verdict]:
        (path,) = files.built_in(rules, name)
        stock, fixed = (self._run(builds.build, path, is_stock, self._target) for is_stock in (True, False))
        before = self._judge(path, True, stock)
        if not stock.code and not fixed.code:
            return before, _Verdict(NOT_TRIED, f"it does not compile, even as stock: {cause_of(fixed)}")
        if keeps_width and stock.code and _stores(fixed) > _stores(stock):
            return before, _Verdict("narrower", f"{_stores(fixed)} stores, where stock has {_stores(stock)}")
        return before, self._judge(path, False, fixed)

    def _judge(self, path: str, stock: bool, build: Run) -> _Verdict:
        if build.code is None:
            return _Verdict(COMPILE_ERROR, cause_of(build))
        run = self._simulate(path, stock)
        if run and run.outcome != "ok":
            return _Verdict(run.outcome, run.worst.explanation[0])
        if faults := ", ".join(build.code.faults or ()):
            return _Verdict(faults, f"check finds {faults}")
        if build.warnings:
            return _Verdict("not repaired", build.warnings[0])
        return _Verdict(HOLDS if run else NOT_JUDGED)

    def _simulate(self, path: str, stock: bool) -> Run | None:
        """None if the executor cannot run this code."""
        if self._target.arch not in ARCHS:
            return None
        how = on_sim.Simulation(str(self._target.arch), _SCHEDULES, noise=True)
        try:
            run = self._run(on_sim.run, path, stock, how, _STEP_LIMIT)
            if run.outcome == "ok":  # A missing barrier may leave too short a gap for any schedule to hit.
                run = self._run(on_sim.run, path, stock, how._replace(schedules=1, races=True), _STEP_LIMIT)
        except InputError as error:
            self.why_not_run = str(error)
            return None
        if run.outcome == "unsupported":
            self.why_not_run = run.worst.explanation[0]
            return None
        return run


def cause_of(run: Run) -> str:
    """Why a build has no code."""
    return "; ".join(line.strip() for line in run.worst.explanation)


def _worst(verdicts: tuple[_Verdict, ...]) -> str:
    words = [each.word for each in verdicts]
    return min(words, key=lambda word: _HARMLESS.index(word) if word in _HARMLESS else -1)


def _stores(build: Run) -> int:
    return len(_GLOBAL_STORE.findall(build.code.llir)) if build.code else 0

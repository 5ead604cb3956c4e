"""In the child: which rules of the contract hold on this host."""

import re
from typing import Any

import numpy as np

from ..._support import extensions
from ..._support.errors import InputError
from . import builds
from .findings import CLEAN, HOLDS, NOT_TRIED, UNAUDITED, Rule
from .trials import NUM_WARPS, PROGRAMS, TRIALS, Trial

#: Any eight seeds in a row cover every kind of schedule.
_SEEDS = range(8)
_STEP_LIMIT = 5_000_000
_GLOBAL_STORE = re.compile(r"^(?!.*addrspace\(3\)).*(?:\bstore\b|st\.global|\.stg\b)", re.MULTILINE)


def try_rules(target: Any) -> list[Rule]:
    return [_try_rule(number, trial, target) for number, trial in enumerate(TRIALS, 1)]


def _try_rule(number: int, trial: Trial, target: Any) -> Rule:
    with builds.stock():
        stock = builds.build(trial.kernel, trial.arguments(), NUM_WARPS, target)
        stock_verdict = _verdict(trial, stock, target)
    fixed = builds.build(trial.kernel, trial.arguments(), NUM_WARPS, target)
    if stock.llir is None and fixed.llir is None:
        return Rule(number, trial.rule, stock_verdict, NOT_TRIED, fixed.problems)
    narrower = trial.keeps_width and stock.llir and _stores(fixed) > _stores(stock)
    verdict = "narrower" if narrower else _verdict(trial, fixed, target)
    return Rule(number, trial.rule, stock_verdict, verdict, fixed.problems)


def _stores(build: builds.Build) -> int:
    return len(_GLOBAL_STORE.findall(build.llir or ""))


def _verdict(trial: Trial, build: builds.Build, target: Any) -> str:
    outcome = _run(trial, str(target.arch)) if build.llir else None
    if outcome not in (None, HOLDS):
        return outcome
    if faults := [each for each in build.faults if each != UNAUDITED]:
        return ", ".join(faults)
    if build.problems:
        return "not repaired"
    return outcome or (UNAUDITED if build.faults else CLEAN)


def _run(trial: Trial, arch: str) -> str | None:
    """None if the executor cannot run this host's code."""
    if extensions.executor_failure():
        return None
    from ... import sim
    from ...sim.internal import Judge

    for seed in _SEEDS:
        arguments = trial.arguments()
        try:
            with Judge(arch, seed, noise=True, step_limit=_STEP_LIMIT, progress=False):
                trial.kernel[(PROGRAMS,)](**arguments, num_warps=NUM_WARPS)
        except sim.LaunchError as error:
            return None if error.launch.outcome == "unsupported" else error.launch.outcome
        except InputError:
            return None
        if not np.all(trial.is_right(**arguments)):
            return "wrong"
    return HOLDS

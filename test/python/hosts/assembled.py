"""Runs what a stand-in has assembled in a child process, here on the executor."""

import functools
from pathlib import Path

import numpy as np
import support
from executor.executor_support import launch
from quirks import OTHERS, PROGRAMS, QUIRKS
from triton_hcu_fix import _executor
from triton_hcu_fix._cases import memory, reports
from triton_hcu_fix._cases.case import Case

_CASES = support.CASES | {name: Path(reports.__file__).with_stem(name) for name in reports.NAMES}


def outcomes(name, kernel, schedules=16, **options):
    """`name` is a case, a report or a kernel of quirks.py, and `kernel` its result from `flagtree.build`."""
    assert kernel.get("error") is None
    program = _executor.Program(kernel.get("amdgcn") or kernel["mcfatbin"])
    run = (
        functools.partial(_case, Case(str(_CASES[name])))
        if name in _CASES
        else functools.partial(_trial, name)
    )
    options |= {"lds": kernel["shared"], "noise": True, "step_limit": 5_000_000}
    return {run(program, seed=seed, **options) for seed in range(schedules)}


def _trial(name, program, **options):
    trial = (QUIRKS | OTHERS)[name]
    values = trial.arguments()
    outcome = launch(program, values.values(), PROGRAMS, **options).outcome
    return "wrong" if outcome == "ok" and not np.all(trial.is_right(**values)) else outcome


def _case(case, program, **options):
    arguments = case.arguments()
    # A launch makes a constant of None and of 1 too.
    taken = [
        value
        for parameter, value in zip(case.kernel.params, memory.tabulated(arguments).values(), strict=True)
        if not (parameter.is_constexpr or value is None or (type(value) is int and value == 1))
    ]
    grid = (*case.grid, 1, 1)[:3]
    outcome = launch(program, taken, grid, also=memory.pointees(arguments), **options).outcome
    return "wrong" if outcome == "ok" and case.complaint(arguments) else outcome

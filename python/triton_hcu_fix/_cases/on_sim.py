"""In the child: runs a case on the executor."""

import math
from dataclasses import replace
from typing import NamedTuple

from .. import _executor, sim
from .._support import child
from .._support.errors import InputError
from .._support.progress import describe_progress
from ..sim import internal
from ..sim.internal import explain
from . import memory, runner
from .case import Case
from .results import Expectation, Machine, Run, Trial

#: For each resident wave, enough instructions for the executor to prove a deadlock.
_STEPS_TO_PROVE = 20_000
_MODEL = "Repaired builds ran on Hygon's memory model, in which a barrier does not wait for stores."


class Simulation(NamedTuple):
    arch: str = internal.DEFAULT_ARCH
    schedules: int = 1
    noise: bool = False
    races: bool = False


def survey(how: Simulation) -> Machine:
    stand_in = internal.describe(internal.target(how.arch))
    runs = f"Each build ran on {how.schedules} schedule{'s' * (how.schedules > 1)}"
    start = f"with LDS and registers starting {'as noise' if how.noise else 'at zero'}"
    sentences = ("This is a simulation on the CPU: no accelerator ran.", stand_in, _MODEL)
    return Machine("sim", (*sentences, f"{runs}, {start}{', and was checked for races' * how.races}."))


def validate(path: str) -> Expectation:
    case = runner.open_case(path)
    if (workgroups := math.prod(case.grid)) > _executor.MAX_WORKGROUPS:
        limit = _executor.MAX_WORKGROUPS
        raise InputError(f"{path}: GRID has {workgroups} workgroups, and the executor's limit is {limit}")
    if case.num_warps > 16:
        raise InputError(f"{path}: NUM_WARPS is {case.num_warps}, and these chips' limit is 16")
    return case.expected


def run(path: str, stock: bool, how: Simulation, step_limit: int) -> Run:
    case = runner.open_case(path)
    waves = min(math.prod(case.grid), _executor.MAX_DEFAULT_RESIDENT) * case.num_warps
    step_limit = max(step_limit, waves * _STEPS_TO_PROVE)
    with runner.building(stock):
        arguments = case.arguments()
        with sim.device(how.arch):
            result, kernel = runner.compile_case(lambda: case.compile(arguments))
        if kernel is None:
            return result
        for seed in range(how.schedules):
            limit = _limit(result, step_limit)
            status = f"schedule {seed + 1} of {how.schedules}"
            result.trials.append(_trial(case, how, seed, limit, status))
    return result


def _limit(so_far: Run, step_limit: int) -> int:
    """Once a schedule has timed out, the others can only find something worse, and that shows early."""
    if all(trial.outcome != "timeout" for trial in so_far.trials):
        return step_limit
    return min(max(step_limit // 20, 4 * so_far.longest, 2_000_000), step_limit)


def _trial(case: Case, how: Simulation, seed: int, step_limit: int, status: str) -> Trial:
    def progress(instructions: int, finished: int) -> None:
        child.enter("launch", f"{status}: {describe_progress(instructions, finished, math.prod(case.grid))}")

    arguments = case.arguments()
    child.enter("launch", status)
    with internal.Judge(
        how.arch, seed, noise=how.noise, races=how.races, step_limit=step_limit, progress=progress
    ) as device:
        try:
            device.expose(*memory.pointees(arguments))
            case.launch(arguments)
        except sim.LaunchError as error:
            return Trial(error.launch.outcome, _label(error.launch), tuple(explain(error.launch)), seed=seed)
    assert device.last is not None
    trial = runner.judge(case, arguments, _label(device.last))
    return replace(trial, seed=seed, instructions=device.counters.instructions)


def _label(launch: sim.Launch) -> str:
    return f"seed {launch.seed}, {launch.schedule}".rstrip(", ")

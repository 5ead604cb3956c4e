"""In the child: runs a case on the executor."""

import math
from dataclasses import replace

from ... import _executor, sim
from ..._support import child
from ..._support.errors import InputError
from ..._support.progress import describe_progress
from ...sim import internal
from ...sim.internal import explain
from . import memory, runner
from .case import Case
from .results import Attempt, Machine, Run

#: For each resident wave, enough instructions for the executor to prove a deadlock.
_STEPS_TO_PROVE = 20_000


def survey(arch: str, schedules: int, noise: bool) -> Machine:
    stand_in = internal.describe(internal.target(arch))
    how = f"Each build ran on {schedules} schedule{'s' * (schedules > 1)}"
    start = "as noise" if noise else "at zero"
    sentences = ("This is a simulation on the CPU: no accelerator ran.", stand_in)
    return Machine("sim", (*sentences, f"{how}, with LDS and registers starting {start}."))


def validate(path: str) -> None:
    case = runner.open_case(path)
    if (workgroups := math.prod(case.grid)) > _executor.MAX_WORKGROUPS:
        limit = _executor.MAX_WORKGROUPS
        raise InputError(f"{path}: GRID has {workgroups} workgroups, and the executor's limit is {limit}")
    if case.num_warps > 16:
        raise InputError(f"{path}: NUM_WARPS is {case.num_warps}, and these chips' limit is 16")


def run(path: str, stock: bool, arch: str, schedules: int, noise: bool, step_limit: int) -> Run:
    case = runner.open_case(path)
    waves = min(math.prod(case.grid), _executor.MAX_DEFAULT_RESIDENT) * case.num_warps
    step_limit = max(step_limit, waves * _STEPS_TO_PROVE)
    with runner.building(stock):
        arguments = case.arguments()
        with sim.device(arch):
            result, kernel = runner.compile_case(case, arguments)
        if kernel is None:
            return result
        for seed in range(schedules):
            limit = _limit(result, step_limit)
            status = f"schedule {seed + 1} of {schedules}"
            result.attempts.append(_attempt(case, arch, seed, noise, limit, status))
    return result


def _limit(so_far: Run, step_limit: int) -> int:
    """Once a schedule has timed out, the others can only find something worse, and that shows early."""
    if all(attempt.outcome != "timeout" for attempt in so_far.attempts):
        return step_limit
    return min(max(step_limit // 20, 4 * so_far.longest, 2_000_000), step_limit)


def _attempt(case: Case, arch: str, seed: int, noise: bool, step_limit: int, status: str) -> Attempt:
    def progress(instructions: int, finished: int) -> None:
        child.enter("launch", f"{status}: {describe_progress(instructions, finished, math.prod(case.grid))}")

    arguments = case.arguments()
    child.enter("launch", status)
    with sim.device(arch, seed, noise=noise, step_limit=step_limit, progress=progress) as device:
        try:
            device.expose(*memory.pointees(arguments))
            case.launch(arguments)
        except sim.LaunchError as error:
            return Attempt(
                error.launch.outcome, _label(error.launch), tuple(explain(error.launch)), seed=seed
            )
    assert device.last is not None
    attempt = runner.judge(case, arguments, _label(device.last))
    return replace(attempt, seed=seed, instructions=device.counters.instructions)


def _label(launch: sim.Launch) -> str:
    return f"seed {launch.seed}, {launch.schedule}".rstrip(", ")

"""What a workload costs on the executor, stock and repaired. These are counts, not a device's times.

How long a wait spins depends on the schedule and not on the code, and a cheaper poll spins more often.
So the counted launch has no waiting in it: its workgroups run one at a time, and what one awaits from a
later one is there already, left by an earlier launch. Every wait then polls once, and the counts are exact.
"""

import collections
import os
import re
import warnings
from dataclasses import dataclass, field
from typing import Any
from unittest import mock

import support
from published.machine_code import main_loop
from triton_hcu_fix import _executor, sim
from triton_hcu_fix._cases import memory
from triton_hcu_fix._support import chips
from triton_hcu_fix.sim.internal import Judge

from .workload import WORKLOADS, Arguments, Workload

#: Any 8 seeds in a row cover every kind of schedule.
SCHEDULES = 8
_STEP_LIMIT = 20_000_000
_ACCESS = re.compile(r"(?:global|buffer|flat)_(load|store)_(?:dwordx(\d))?")
_TENSOR_LOAD = re.compile(r"\b\w+\.(?:load|buffer_load\w*|async_copy_global_to_local) .*tensor<")


@dataclass(frozen=True)
class Cost:
    #: "ok", or the first other outcome of any schedule.
    outcome: str
    #: Wave-instructions executed. Zero if the kernel fails even with no waiting.
    instructions: int = 0
    barriers: int = 0
    loop_barriers: int = 0
    #: The loads of tensors that the host's pipeliner has copied, to start them an iteration early.
    early_loads: int = 0
    #: By source line, and "load" or "store": how many words a lane moved in one instruction, on average.
    widths: dict[tuple[str, str], float] = field(default_factory=dict)
    #: Workgroups that fit a compute unit.
    occupancy: int = 0
    #: The record's warnings, and its reason for a fallback.
    complaints: tuple[str, ...] = ()


def compare(name: str, arch: str = "gfx90a", schedules: int = SCHEDULES) -> tuple[Cost, Cost]:
    workload = WORKLOADS[name]()
    with support.environment(TRITON_HCU_FIX="1"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The record has them.
        outcome, finished = _judge(workload, arch, schedules)
        repaired = _count(workload, arch, outcome, finished)
        with support.stock():
            return _count(workload, arch, _judge(workload, arch, schedules)[0], finished), repaired


def misses(name: str, stock: Cost, repaired: Cost) -> list[str]:
    """The goals that the repaired build misses. Only a stock build that is right sets any but the first."""
    workload = WORKLOADS[name]()
    missed = [repaired.outcome] * (repaired.outcome != "ok") + ["fully repaired"] * bool(repaired.complaints)
    if stock.outcome != "ok" or repaired.outcome != "ok":
        return missed
    met = {
        "instructions": repaired.instructions <= workload.goal * stock.instructions,
        "barriers": repaired.loop_barriers <= stock.loop_barriers or workload.loop_synchronises,
        "pipelining": repaired.early_loads >= stock.early_loads,
        "vector widths": not narrower(stock, repaired),
        "occupancy": repaired.occupancy >= stock.occupancy,
    }
    return missed + [goal for goal, is_met in met.items() if not is_met]


def narrower(stock: Cost, repaired: Cost) -> list[str]:
    """The source lines whose accesses the repair has split."""
    return [
        line for (line, kind), width in repaired.widths.items() if width < stock.widths.get((line, kind), 0)
    ]


def _launch(workload: Workload, arguments: Arguments, arch: str, **options: Any) -> Any:
    with Judge(arch, step_limit=_STEP_LIMIT, progress=False, **options) as device:
        return support.launch(device, workload.kernel, workload.grid, arguments, num_warps=workload.num_warps)


def _judge(workload: Workload, arch: str, schedules: int) -> tuple[str, Arguments]:
    """The outcome, and the arguments as the last launch left them."""
    for seed in range(schedules):
        arguments = memory.copied(workload.arguments)
        try:
            _launch(workload, arguments, arch, seed=seed, noise=True)
        except sim.LaunchError as error:
            return error.launch.outcome, arguments
        except Exception as error:
            return f"no launch ({type(error).__name__})", arguments
        if not workload.is_right(arguments):
            return "wrong", arguments
    return "ok", arguments


def _count(workload: Workload, arch: str, outcome: str, finished: Arguments) -> Cost:
    if outcome.startswith("no launch"):
        return Cost(outcome)
    arguments = memory.copied(workload.arguments | {name: finished[name] for name in workload.awaited})
    ran, launch = [], _executor.Program.launch

    def recorded(program: _executor.Program, *values: Any, **options: Any) -> _executor.Result:
        ran.append((program, launch(program, *values, **options)))
        return ran[-1][1]

    try:
        with mock.patch.object(_executor.Program, "launch", recorded):
            compiled = _launch(workload, arguments, arch, resident=1)
    except sim.LaunchError as error:
        return Cost(f"{error.launch.outcome} with no waiting" if outcome == "ok" else outcome)
    ((program, result),) = ran
    code, times = program.instructions, result.executions
    record = getattr(compiled.metadata, "hcu_fix", {})
    loads = [len(_TENSOR_LOAD.findall(compiled.asm[stage])) for stage in ("ttir", "ttgir")]
    loop = main_loop(compiled.asm["amdgcn"], times)
    return Cost(
        outcome,
        result.counters.instructions,
        result.counters.barriers,
        sum(times[pc] for pc in loop if code[pc].opcode == "s_barrier"),
        max(loads[1] - loads[0], 0),
        _widths(code, times),
        program.workgroups_that_fit(compiled.metadata.shared)
        // _executor.COMPUTE_UNITS[chips.named(arch).runs_as],
        (*record.get("warnings", ()), *filter(None, [record.get("fallback")])),
    )


def _widths(code: list[_executor.Instruction], times: list[int]) -> dict[tuple[str, str], float]:
    words, accesses = collections.Counter(), collections.Counter()
    for instruction, count in zip(code, times, strict=True):
        if count and (access := _ACCESS.match(instruction.opcode)) and instruction.source:
            place = instruction.source[0]
            key = (f"{os.path.basename(place.file)}:{place.line}", access[1])
            words[key] += int(access[2] or 1) * count
            accesses[key] += count
    return {key: words[key] / count for key, count in accesses.items()}

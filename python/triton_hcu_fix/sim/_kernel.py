"""A compiled kernel, loaded into the executor."""

import functools
import operator
import re
from collections.abc import Sequence
from typing import NamedTuple

from .. import _executor
from . import _assertions
from ._explain import name_place
from ._records import Wave
from ._source import SourceMap


class Ending(NamedTuple):
    outcome: str
    cause: str
    waves: tuple[Wave, ...]


class Kernel:
    def __init__(self, assembly: str, file: str | None) -> None:
        """Raises `_executor.AssemblyError`. `file` is where the kernel is defined, if that is known."""
        self.program = _executor.Program(assembly)
        self.slots = [(argument.offset, argument.size) for argument in self.program.arguments]
        registers = re.search(r"\.vgpr_count:\s*(\d+)", assembly)
        self.registers = max(int(registers[1]), 1) if registers else 1
        self._assembly = assembly
        self._file = file

    def ending(self, result: _executor.Result) -> Ending:
        """How a launch ended, in terms of the user's source."""
        if not result.waves:
            return Ending(result.outcome, result.message, ())
        instructions, executions = self.program.instructions, result.executions
        source = SourceMap(self._assembly, instructions, executions, self._file)
        stopped = next((wave.pc for wave in result.waves if wave.state == "stopped"), 0)
        failed = []
        if result.outcome == "unsupported" and "calls the host" in result.message:
            failed = _assertions.failed(self._assembly, instructions, executions, stopped)
        if len(failed) == 1:
            stopped = failed[0].trap
        waves = tuple(
            _wave(wave, stopped if wave.state == "stopped" else wave.pc, instructions, source)
            for wave in result.waves
        )
        if failed:
            return Ending("fault", "; ".join(_describe(each, source) for each in failed), waves)
        return Ending(result.outcome, result.message, waves)


def _wave(
    wave: _executor.Wave, pc: int, instructions: Sequence[_executor.Instruction], source: SourceMap
) -> Wave:
    return Wave(
        workgroup=wave.workgroup,
        index=wave.index,
        state=wave.state,
        active=wave.active,
        masked=functools.reduce(operator.or_, (each.lanes for each in wave.masked), 0),
        source=source.find(pc, wave.state == "spinning"),
        instruction=" ".join(instructions[pc].text.split()),
        assembly_line=instructions[pc].assembly_line,
    )


def _describe(assertion: _assertions.Assertion, source: SourceMap) -> str:
    where = "".join(f" at {name_place(place)}" for place in source.find(assertion.trap, False)[:1])
    return f"an assertion failed{where}: {assertion.message}".removesuffix(": ")


@functools.lru_cache(maxsize=256)
def load(assembly: str, file: str | None) -> Kernel:
    return Kernel(assembly, file)

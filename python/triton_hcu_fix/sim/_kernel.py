"""A compiled kernel, loaded into the executor."""

import functools
import operator
import re

from .. import _executor
from ._records import Wave
from ._source import SourceMap


class Kernel:
    def __init__(self, assembly: str, file: str | None) -> None:
        """Raises `_executor.AssemblyError`. `file` is where the kernel is defined, if that is known."""
        self.program = _executor.Program(assembly)
        self.slots = [(argument.offset, argument.size) for argument in self.program.arguments]
        registers = re.search(r"\.vgpr_count:\s*(\d+)", assembly)
        self.registers = max(int(registers[1]), 1) if registers else 1
        self._assembly = assembly
        self._file = file

    def waves(self, result: _executor.Result) -> tuple[Wave, ...]:
        if not result.waves:
            return ()
        instructions = self.program.instructions
        source = SourceMap(self._assembly, instructions, result.executions, self._file)
        return tuple(
            Wave(
                workgroup=wave.workgroup,
                index=wave.index,
                state=wave.state,
                active=wave.active,
                masked=functools.reduce(operator.or_, (each.lanes for each in wave.masked), 0),
                source=source.find(wave.pc, wave.state == "spinning"),
                instruction=" ".join(instructions[wave.pc].text.split()),
                assembly_line=instructions[wave.pc].assembly_line,
            )
            for wave in result.waves
        )


@functools.lru_cache(maxsize=256)
def load(assembly: str, file: str | None) -> Kernel:
    return Kernel(assembly, file)

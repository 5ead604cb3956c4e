"""A compiled kernel, loaded into the executor."""

import functools
import os
import re
import sys
from collections.abc import Sequence

from .. import _executor
from ._records import Lanes, Place, Wave

#: How far to look for a source line when an instruction has none, as the compiler's own often do.
_NEARBY = 64


class Kernel:
    def __init__(self, assembly: str, file: str | None) -> None:
        """Raises `_executor.AssemblyError`. `file` is where the kernel is defined, if that is known."""
        self.program = _executor.Program(assembly)
        self.slots = [(argument.offset, argument.size) for argument in self.program.arguments]
        registers = re.search(r"\.vgpr_count:\s*(\d+)", assembly)
        self.registers = int(registers[1]) if registers else 1
        self._file = file
        self._places: dict[int, tuple[Place, ...]] = {}

    def wave(self, wave: _executor.Wave) -> Wave:
        waiting = tuple(
            self._lanes(masked.lanes, masked.pc if masked.resume_pc is None else masked.resume_pc)
            for masked in wave.masked
        )
        return Wave(wave.workgroup, wave.index, wave.state, self._lanes(wave.active, wave.pc), waiting)

    def _lanes(self, mask: int, pc: int) -> Lanes:
        instruction = self._instructions[pc]
        if pc not in self._places:
            self._places[pc] = self._source(pc)
        return Lanes(mask, self._places[pc], instruction.text, instruction.assembly_line)

    @functools.cached_property
    def _instructions(self) -> list[_executor.Instruction]:
        return self.program.instructions

    def _source(self, pc: int) -> tuple[Place, ...]:
        """The user's lines for `pc`, or for the nearest instruction that has any."""
        nearby = range(max(pc - _NEARBY, 0), min(pc + _NEARBY, len(self._instructions)))
        for other in sorted(nearby, key=lambda other: abs(other - pc)):
            if places := self._users_places(self._instructions[other].source):
                return places
        return ()

    def _users_places(self, locations: Sequence[_executor.Location]) -> tuple[Place, ...]:
        library = os.path.dirname(sys.modules["triton"].__file__ or "") + os.sep
        return tuple(
            Place(self._renamed.get(location.file, location.file), location.line)
            for location in locations
            if location.line > 0 and not location.file.startswith(library)
        )

    @functools.cached_property
    def _renamed(self) -> dict[str, str]:
        """Triton's cache ignores a kernel's path, so the assembly may name a file it was copied from."""
        entry = next((each.source[-1].file for each in self._instructions if each.source), None)
        return {entry: self._file} if entry and self._file else {}


@functools.lru_cache(maxsize=256)
def load(assembly: str, file: str | None) -> Kernel:
    return Kernel(assembly, file)

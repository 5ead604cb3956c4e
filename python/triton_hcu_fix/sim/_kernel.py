"""A compiled kernel, loaded into the executor."""

import functools
import operator
import os
from collections.abc import Collection, Sequence
from typing import NamedTuple

from .. import _executor
from . import _races
from ._cells import Cells
from ._explain import name_place
from ._launches import Wave
from ._printing import Assertion, Console
from ._source import SourceMap, reads_memory

_MOST_CELLS = 3


class Ending(NamedTuple):
    outcome: str
    cause: str = ""
    waves: tuple[Wave, ...] = ()


class Kernel:
    def __init__(self, assembly: str, file: str | None) -> None:
        """Raises `_executor.AssemblyError`. `file` is where the kernel is defined, if that is known."""
        self.program = _executor.Program(assembly)
        self.slots = [(argument.offset, argument.size) for argument in self.program.arguments]
        self.registers = max(self.program.vgpr_count, 1)
        self._assembly = assembly
        self._file = file

    def failure(
        self,
        result: _executor.Result,
        grid: tuple[int, int, int],
        cells: Cells,
        console: Console,
    ) -> Ending:
        """How a launch failed, in terms of the user's source and arguments."""
        source = SourceMap(self._assembly, self.program.instructions, result.executions, self._file)
        waves = tuple(_wave(wave, source) for wave in result.waves)
        if assertions := console.assertions:
            return Ending("fault", _describe_assertions(assertions, result, source), waves)
        if race := result.race:
            waves = tuple(_racing_wave(access, grid, source) for access in (race.earlier, race.later))
            return Ending("race", _races.describe(race, grid, source, cells), waves)
        for wave in result.waves:
            is_trap = wave.state == "stopped" and source.instructions[wave.pc].opcode == "s_trap"
            if is_trap and (line := console.last_lines.get(wave.workgroup)):
                return Ending("fault", f"the kernel trapped after it printed: {line}", waves)
        clauses = [result.message]
        if result.address is not None:
            clauses.append(cells.nearest(result.address))
        if result.outcome in ("deadlock", "timeout"):
            clauses += _describe_polls(result.waves, source, cells)
        return Ending(result.outcome, "; ".join(filter(None, clauses)), waves)


def _wave(wave: _executor.Wave, source: SourceMap) -> Wave:
    masked = functools.reduce(operator.or_, (each.lanes for each in wave.masked), 0)
    standing = source.standing(wave.pc, wave.state == "spinning")
    return Wave(wave.workgroup, wave.index, wave.state, wave.active, masked, *standing)


def _racing_wave(access: _executor.RacingAccess, grid: tuple[int, int, int], source: SourceMap) -> Wave:
    workgroup = _races.workgroup_of(access, grid)
    return Wave(workgroup, access.wave, "racing", 0, 0, *source.standing(access.pc, False))


def _describe_polls(waves: Sequence[_executor.Wave], source: SourceMap, cells: Cells) -> list[str]:
    """The least value comes first, as a flag that was never set, and among equals the first workgroup's."""
    polled: dict[int, bytes] = {}
    earlier: dict[int, bytes] = {}  # A loop that has lost its poll may have made it once before.
    for wave in waves:
        opcode = source.instructions[wave.pc].opcode
        # Lanes that spin on LDS wait for another lane, which may not have polled yet.
        if wave.state == "spinning" and wave.last_read and not opcode.startswith("ds_"):
            (polled if reads_memory(opcode) else earlier).setdefault(*wave.last_read)
    reads = sorted((polled or earlier).items(), key=lambda read: int.from_bytes(read[1], "little"))
    openings = ["a wait is on"] * _MOST_CELLS if polled else ["before its loop, a wave last read"]
    clauses = [f"{opening} {cells.contents(*read)}" for opening, read in zip(openings, reads, strict=False)]
    return clauses + [f"and {len(polled) - _MOST_CELLS} more"] * (len(polled) > _MOST_CELLS)


def _describe_assertions(
    assertions: Collection[Assertion], result: _executor.Result, source: SourceMap
) -> str:
    stopped = [wave.pc for wave in result.waves if wave.state == "stopped"]
    traps = [pc for pc in stopped if source.instructions[pc].opcode == "s_trap"]
    # Old Tritons name a frame of the compiler's own stack, so a place counts only if some code is from there.
    compiled = {(os.path.basename(at.file), at.line) for each in source.instructions for at in each.source}
    clauses = []
    for message, place in assertions:
        named = [place] if place and (os.path.basename(place.file), place.line) in compiled else []
        places = source.of_user(named) or (source.find(traps[0], False) if traps else ())
        where = "".join(f" at {name_place(each)}" for each in places[:1])
        clauses.append(f"an assertion failed{where}: {message}".removesuffix(": "))
    if not stopped:
        clauses.append("no wave reached its trap, so a chip would not have stopped")
    return "; ".join(clauses)


@functools.lru_cache(maxsize=256)
def load(assembly: str, file: str | None) -> Kernel:
    return Kernel(assembly, file)

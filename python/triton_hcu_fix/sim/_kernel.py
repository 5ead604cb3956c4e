"""A compiled kernel, loaded into the executor."""

import functools
import os
from collections.abc import Collection
from typing import NamedTuple

from .. import _executor
from .._support import machine_code
from . import _races, _waits
from ._cells import Cells
from ._explain import name_place
from ._launches import Wave
from ._printing import Assertion, Console
from ._scopes import describe_narrow_scope
from ._source import SourceMap


class Ending(NamedTuple):
    outcome: str
    cause: str = ""
    waves: tuple[Wave, ...] = ()


class Kernel:
    def __init__(self, assembly: str, file: str | None, ir: str) -> None:
        """Raises `_executor.AssemblyError`. `file` is where the kernel is defined, if that is known.

        `ir` is its TTIR or TTGIR, or empty.
        """
        self.program = _executor.Program(assembly)
        self.slots = [(argument.offset, argument.size) for argument in self.program.arguments]
        self.registers = max(self.program.vgpr_count, 1)
        self._assembly = assembly
        self.polls = machine_code.may_poll(assembly)
        self._file, self._ir = file, ir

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
            clauses = [_describe_assertions(assertions, result, source), *_early_wait(result, source, cells)]
            return Ending("fault", "; ".join(clauses), waves)
        if race := result.race:
            waves = tuple(_racing_wave(access, grid, source) for access in (race.earlier, race.later))
            return Ending("race", "; ".join(self._race_clauses(race, result, grid, source, cells)), waves)
        for wave in result.waves:
            is_trap = wave.state == "stopped" and source.instructions[wave.pc].opcode == "s_trap"
            if is_trap and (line := console.last_lines.get(wave.workgroup)):
                return Ending("fault", f"the kernel trapped after it printed: {line}", waves)
        clauses = [result.message]
        if result.address is not None:
            clauses.append(cells.nearest(result.address))
        if result.outcome in ("deadlock", "timeout"):
            clauses += _waits.describe_polls(result.waves, source, cells)
            spins = {wave.pc for wave in result.waves if wave.state == "spinning"}
            clauses += describe_narrow_scope(self._ir, spins, source)
        if result.outcome != "unsupported":
            clauses += _early_wait(result, source, cells)
        return Ending(result.outcome, "; ".join(filter(None, clauses)), waves)

    def _race_clauses(
        self,
        race: _executor.Race,
        result: _executor.Result,
        grid: tuple[int, int, int],
        source: SourceMap,
        cells: Cells,
    ) -> list[str]:
        clauses = [_races.describe(race, grid, source, cells)]
        if race.earlier.workgroup == race.later.workgroup:
            return clauses
        is_unlinked = race.gap in ("everything", "barrier before release")
        pcs = [race.earlier.pc, race.later.pc, *([] if race.gap_pc is None else [race.gap_pc])]
        narrow = describe_narrow_scope(self._ir, pcs, source)
        if is_unlinked:
            narrow = narrow or describe_narrow_scope(self._ir, None, source)
            workgroup = _races.workgroup_of(race.later, grid)
            own = [wave for wave in result.waves if wave.workgroup == workgroup]
            clauses += _waits.describe_early_wait(own, race.later.pc, source, cells)
        return clauses + (narrow or _races.describe_cached_poll(race, source))


def _early_wait(result: _executor.Result, source: SourceMap, cells: Cells) -> list[str]:
    """In the workgroup of the wave that ended the launch, or else of the first that spins."""
    for state in ("stopped", "spinning"):
        for failed in (wave for wave in result.waves if wave.state == state):
            own = [wave for wave in result.waves if wave.workgroup == failed.workgroup]
            return _waits.describe_early_wait(own, failed.pc, source, cells)
    return []


def _wave(wave: _executor.Wave, source: SourceMap) -> Wave:
    standing = source.standing(wave.pc, wave.state == "spinning")
    return Wave(wave.workgroup, wave.index, wave.state, wave.active, wave.masked, *standing)


def _racing_wave(access: _executor.RacingAccess, grid: tuple[int, int, int], source: SourceMap) -> Wave:
    workgroup = _races.workgroup_of(access, grid)
    return Wave(workgroup, access.wave, "racing", 0, 0, *source.standing(access.pc, False))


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
def load(assembly: str, file: str | None, ir: str) -> Kernel:
    return Kernel(assembly, file, ir)

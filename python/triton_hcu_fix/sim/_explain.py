"""Says in words where the waves of a failed launch stand."""

import linecache
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from .._support import machine_code
from .._support.terminal import printable
from ._launches import Launch, Place, Wave
from ._source import reads_memory

_MOST_GROUPS = 6
_MOST_RANGES = 6
#: The verb for one lane and for several. The order is that of interest.
_VERBS = {
    "stopped": ("stopped at", "stopped at"),
    "racing": ("races at", "race at"),
    "spinning": ("spins at", "spin at"),
    "barrier": ("waits at a barrier at", "wait at a barrier at"),
    "running": ("runs at", "run at"),
    "finished": ("", ""),
}


def explain(launch: Launch) -> list[str]:
    """The cause, then a paragraph for each group of waves that stand alike."""
    lines = [printable(launch.cause)]
    groups = _groups(launch.waves)
    for waves in groups[:_MOST_GROUPS]:
        lines.append(f"{_name_waves(waves, launch.grid)}:")
        lines.extend(f"  {line}" for line in _standing(waves[0]))
    if rest := sum(map(len, groups[_MOST_GROUPS:])):
        lines.append(f"and {rest} more elsewhere" if rest > 1 else "and one more elsewhere")
    return lines


def name_place(place: Place) -> str:
    """`file:line`, relative to the working directory where that is shorter."""
    package = os.path.dirname(os.path.dirname(__file__)) + os.sep
    if place.file.startswith(package):
        return f"{os.path.basename(place.file)}:{place.line}"
    return f"{printable(place.file.removeprefix(os.getcwd() + os.sep))}:{place.line}"


def quote(place: Place) -> Iterator[str]:
    if text := linecache.getline(place.file, place.line).strip():
        yield f"{place.line:>5} | {printable(text)}"


def _groups(waves: Iterable[Wave]) -> list[list[Wave]]:
    groups: dict[object, list[Wave]] = defaultdict(list)
    for wave in waves:
        standing = (wave.active, wave.masked, wave.source or wave.assembly_line, _detail(wave))
        groups[wave.state, wave.state != "finished" and standing].append(wave)
    states = list(_VERBS)
    return sorted(groups.values(), key=lambda group: (states.index(group[0].state), -len(group)))


def _standing(wave: Wave) -> Iterator[str]:
    if wave.state == "finished":
        yield "finished"
        return
    where = name_place(wave.source[0]) if wave.source else f"line {wave.assembly_line} of the assembly"
    verb = _VERBS[wave.state][wave.active.bit_count() > 1]
    yield f"{_name_lanes(wave.active)} {verb} {where}{_detail(wave)}"
    if wave.source:
        yield from quote(wave.source[0])
    for caller in wave.source[1:]:
        yield f"{'':>5} = called from {name_place(caller)}"
    if wave.masked:
        yield _masked(wave)


def _masked(wave: Wave) -> str:
    who = _name_lanes(wave.masked)
    if (
        wave.state == "spinning"
        and wave.instruction.startswith("ds_")
        and (wave.index, wave.masked) == (0, 1)
    ):
        who += ", which would update that value,"
    until = " until the loop ends" if wave.state == "spinning" else ""
    return f"{who} {'are' if wave.masked.bit_count() > 1 else 'is'} masked off{until}"


def _detail(wave: Wave) -> str:
    """What a spinning wave polls tells the faults apart, so it is said in words."""
    if wave.state in ("stopped", "racing"):
        return f" ({printable(wave.instruction)})"
    if wave.state != "spinning":
        return ""
    if not reads_memory(wave.instruction):
        return ", in a loop that was compiled with no load in it"
    if wave.instruction.startswith("ds_"):
        return ", reading a value in LDS"
    if "atomic" in wave.instruction:
        return ", polling with an atomic"
    if machine_code.bypasses_cache(wave.instruction):
        return ", polling global memory"
    return ", with a load that its cache may answer for ever"


def _name_lanes(mask: int) -> str:
    lanes = [lane for lane in range(64) if mask >> lane & 1]
    return {0: "the wave", 64: "all lanes"}.get(len(lanes)) or _numbered("lane", lanes)


def _name_waves(waves: Sequence[Wave], grid: tuple[int, int, int]) -> str:
    indices: dict[tuple[int, int, int], list[int]] = defaultdict(list)
    for wave in waves:
        indices[wave.workgroup].append(wave.index)
    alike: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
    for workgroup in sorted(indices):
        alike[_numbered("wave", indices[workgroup])].append(workgroup)
    parts = [f"{name_workgroups(workgroups, grid)}, {name}" for name, workgroups in alike.items()]
    return _listed(parts, 3, "; ")


def name_workgroups(workgroups: Sequence[tuple[int, int, int]], grid: tuple[int, int, int]) -> str:
    if grid[1:] == (1, 1):
        return _numbered("workgroup", [x for x, _, _ in workgroups])
    names = [str(workgroup if grid[2] > 1 else workgroup[:2]) for workgroup in workgroups]
    return f"workgroup{'s' * (len(names) > 1)} {_listed(names, 4)}"


def _numbered(noun: str, numbers: Sequence[int]) -> str:
    """Such as "lane 0" or "lanes 1-31, 33"."""
    ranges: list[list[int]] = []
    for number in sorted(numbers):
        if ranges and ranges[-1][1] == number - 1:
            ranges[-1][1] = number
        else:
            ranges.append([number, number])
    names = [str(first) if first == last else f"{first}-{last}" for first, last in ranges]
    return f"{noun}{'s' * (len(numbers) > 1)} {_listed(names, _MOST_RANGES)}"


def _listed(names: Sequence[str], most: int, separator: str = ", ") -> str:
    return separator.join([*names[:most], "..."] if len(names) > most else names)

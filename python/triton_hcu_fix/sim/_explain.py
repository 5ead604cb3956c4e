"""Says in words where the waves of a failed launch stand."""

import linecache
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from .._terminal import printable
from ._records import Lanes, Launch, Place, Wave

_MOST_GROUPS = 6
_MOST_RANGES = 6
#: The verb for one lane and for several. The order is that of interest.
_VERBS = {
    "stopped": ("stopped at", "stopped at"),
    "spinning": ("spins at", "spin at"),
    "barrier": ("waits at the barrier of", "wait at the barrier of"),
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
        parts = () if wave.state == "finished" else (wave.active, *wave.waiting)
        places = tuple((lanes.mask, lanes.source or lanes.assembly_line) for lanes in parts)
        groups[wave.state, places].append(wave)
    states = list(_VERBS)
    return sorted(groups.values(), key=lambda group: (states.index(group[0].state), -len(group)))


def _standing(wave: Wave) -> Iterator[str]:
    if wave.state == "finished":
        yield "finished"
        return
    yield from _lanes(wave.active, _VERBS[wave.state], _detail(wave))
    for lanes in wave.waiting:
        yield from _lanes(lanes, ("is masked off, and waits at", "are masked off, and wait at"))


def _detail(wave: Wave) -> str:
    """What a spinning wave polls tells the faults apart, so it is said in words."""
    instruction = printable(" ".join(wave.active.instruction.split()))
    if wave.state == "stopped":
        return f" ({instruction})"
    if wave.state != "spinning":
        return ""
    if instruction.startswith("ds_"):
        return ", reading LDS"
    if "atomic" in instruction:
        return ", polling with an atomic"
    if "_load" not in instruction:
        return ", in a loop that reads no memory"
    if {"glc", "sc1"} & set(instruction.split()):
        return ", polling global memory"
    return ", with a load that its cache may answer"


def _lanes(lanes: Lanes, verbs: tuple[str, str], detail: str = "") -> Iterator[str]:
    numbers = [lane for lane in range(64) if lanes.mask >> lane & 1]
    who = {0: "the wave", 64: "all lanes"}.get(len(numbers)) or _numbered("lane", numbers)
    where = name_place(lanes.source[0]) if lanes.source else f"line {lanes.assembly_line} of the assembly"
    yield f"{who} {verbs[len(numbers) > 1]} {where}{detail}"
    if lanes.source:
        yield from quote(lanes.source[0])
    for caller in lanes.source[1:]:
        yield f"{'':>5} = called from {name_place(caller)}"


def _name_waves(waves: Sequence[Wave], grid: tuple[int, int, int]) -> str:
    indices: dict[tuple[int, int, int], list[int]] = defaultdict(list)
    for wave in waves:
        indices[wave.workgroup].append(wave.index)
    alike: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
    for workgroup in sorted(indices):
        alike[_numbered("wave", indices[workgroup])].append(workgroup)
    parts = [f"{_name_workgroups(workgroups, grid)}, {name}" for name, workgroups in alike.items()]
    return _listed(parts, 3, "; ")


def _name_workgroups(workgroups: Sequence[tuple[int, int, int]], grid: tuple[int, int, int]) -> str:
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

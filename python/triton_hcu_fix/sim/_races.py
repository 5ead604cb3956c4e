"""Says in words which two accesses race, and what is missing between them."""

from .. import _executor
from ._cells import Cells
from ._explain import name_place, name_workgroups
from ._source import SourceMap

#: `{first}` and `{second}` are the two accesses. `{link}` is where the missing step belongs.
_GAPS = {
    "everything": "no release after the {first} and acquire before the {second} link the two workgroups",
    "barrier": "no barrier stands between them",
    "wait before barrier": "the {first} is not waited for before {link}",
    "barrier before release": "{link} does not release the {first}: it comes first, or no barrier "
    "stands between them",
    "release": "{link} does not release: nothing before it waits for the {first}",
    "write-back": "{link} does not release: nothing before it writes back the L2 and waits for that",
    "barrier after acquire": "{link} acquires for another wave, and no barrier follows it",
    "acquire": "{link} does not acquire",
    "scalar invalidate": "{link} does not invalidate the scalar cache, which answers the load",
    "lanes": "elements of one store write different values there, and only one of them stays",
}


def workgroup_of(access: _executor.RacingAccess, grid: tuple[int, int, int]) -> tuple[int, int, int]:
    rest, x = divmod(access.workgroup, grid[0])
    z, y = divmod(rest, grid[1])
    return x, y, z


def describe(race: _executor.Race, grid: tuple[int, int, int], source: SourceMap, cells: Cells) -> str:
    def name(access: _executor.RacingAccess) -> str:
        who = f"{name_workgroups([workgroup_of(access, grid)], grid)}, wave {access.wave}"
        places = source.find(access.pc, False)
        where = name_place(places[0]) if places else _assembly_line(access.pc, source)
        return f"the {access.use} at {where} ({who})"

    cell = f"byte {race.address} of LDS" if race.is_in_lds else cells.name(race.address)
    link = "" if race.gap_pc is None else _name_link(race.gap_pc, race.later.pc, source)
    gap = _GAPS[race.gap].format(first=race.earlier.use, second=race.later.use, link=link)
    return f"a race on {cell} between {name(race.earlier)} and {name(race.later)}: {gap}"


def describe_cached_poll(race: _executor.Race, source: SourceMap) -> list[str]:
    """A poll that was compiled as a plain load races with the flag itself."""
    loads = [each.pc for each in (race.earlier, race.later) if each.use == "load"]
    uses = {race.earlier.use, race.later.use}
    if race.gap == "everything" and uses == {"load", "atomic"} and source.is_in_while(loads[0]):
        return ["if that load is a poll, it was compiled as a plain load, which a cache may answer"]
    return []


def _name_link(pc: int, later: int, source: SourceMap) -> str:
    opcode = source.instructions[pc].opcode
    is_wait = source.is_wait(pc)
    nouns = (word for word in ("atomic", "load", "store") if word in opcode)
    noun = "wait" if is_wait else next(nouns, "barrier")
    places = source.find(pc, is_wait)
    if not places:
        return f"the {noun} on {_assembly_line(pc, source)}"
    if any(other.file == places[0].file for other in source.find(later, False)[:1]):
        return f"the {noun} on line {places[0].line}"
    return f"the {noun} at {name_place(places[0])}"


def _assembly_line(pc: int, source: SourceMap) -> str:
    return f"line {source.instructions[pc].assembly_line} of the assembly"

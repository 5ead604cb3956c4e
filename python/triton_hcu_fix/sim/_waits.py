"""Says in words what the waves of a failed launch wait for, and which wait ended too soon."""

import collections
from collections.abc import Mapping, Sequence

from .. import _executor
from ._cells import Cells
from ._explain import name_place
from ._source import SourceMap, reads_memory

_MOST_CELLS = 3
_MOST_VALUES = 3


def describe_polls(waves: Sequence[_executor.Wave], source: SourceMap, cells: Cells) -> list[str]:
    """The least value comes first, as a flag that was never set, and among equals the first workgroup's."""
    polled: dict[int, bytes] = {}
    earlier: dict[int, bytes] = {}  # A loop that has lost its poll may have made it once before.
    is_tensor = False
    for wave in waves:
        opcode = source.instructions[wave.pc].opcode
        # Lanes that spin on LDS wait for another lane, which may not have polled yet.
        if wave.state == "spinning" and not opcode.startswith("ds_"):
            reads = wave.reads
            is_tensor |= len(reads) > 1 or any(len(cells.elements(*read)) > 1 for read in reads.items())
            for read in reads.items():
                (polled if reads_memory(opcode) else earlier).setdefault(*read)
    if polled and is_tensor:
        return [_describe_tensor(polled, cells)]
    ranked = sorted((polled or earlier).items(), key=lambda read: _number(read[1]))
    openings = ["a wait is on"] * _MOST_CELLS if polled else ["before its loop, a wave last read"]
    clauses = [f"{opening} {cells.contents(*read)}" for opening, read in zip(openings, ranked, strict=False)]
    return clauses + [f"and {len(polled) - _MOST_CELLS} more"] * (len(polled) > _MOST_CELLS)


def _describe_tensor(polled: Mapping[int, bytes], cells: Cells) -> str:
    """The executor does not know which value the loop wants, so this names the cells by their values.

    A NaN comes first, since it equals nothing. Then come the least value, the greatest and the rarest.
    """
    elements = {at: seen for read in polled.items() for at, seen in cells.elements(*read).items()}
    by_value: dict[str, list[int]] = collections.defaultdict(list)
    for address in sorted(elements, key=lambda at: (_number(elements[at]), at)):
        by_value[cells.value(address, elements[address])].append(address)
    values = [value for value in by_value if value != "nan"]
    rarest = sorted(values, key=lambda value: len(by_value[value]))
    named = list(dict.fromkeys(["nan"] * ("nan" in by_value) + values[:1] + values[-1:] + rarest))
    groups = [by_value[value] for value in named[:_MOST_VALUES]]
    clauses = [_describe_equals(group, elements[group[0]], cells) for group in groups]
    if rest := len(elements) - sum(map(len, groups)):
        clauses.append(f"{rest} more")
    return f"a wait is on {', and on '.join(clauses)}"


def _describe_equals(addresses: Sequence[int], seen: bytes, cells: Cells) -> str:
    if len(addresses) == 1:
        return cells.contents(addresses[0], seen)
    names = [cells.name(address) for address in addresses[:_MOST_CELLS]]
    if len(addresses) > _MOST_CELLS:
        names.append(f"{len(addresses) - _MOST_CELLS} more")
    held = all(cells.holds(address, seen) for address in addresses)
    verb = "which hold" if held else "which the waves read as"
    return f"{', '.join(names[:-1])} and {names[-1]}, {verb} {cells.value(addresses[0], seen)}"


def describe_early_wait(
    waves: Sequence[_executor.Wave], pc: int, source: SourceMap, cells: Cells
) -> list[str]:
    """A wait that never had to wait, on a flag that was set before the launch.

    `waves` are those of the workgroup that failed at `pc`.
    """
    for wave in waves:
        counts = collections.Counter[int]()
        for poll in wave.polls:
            counts[poll.address] += poll.count
        for poll in wave.polls:
            wait = source.wait_of(poll.pc)
            if counts[poll.address] > 1 or wait is None or wait == source.wait_of(pc):
                continue
            (address, seen), *_ = cells.elements(poll.address, poll.seen).items()
            first = cells.at_launch(address, len(seen))
            if first is None or not any(first):
                continue
            held = f"{cells.name(address)} held {cells.value(address, first)}"
            how = (
                f"was already satisfied when the launch began: {held}"
                if first == seen
                else f"may have been satisfied when the launch began: it polled once, and {held} then"
            )
            return [f"the wait at {name_place(wait)} {how}. If an earlier launch left that, clear it first"]
    return []


def _number(value: bytes) -> int:
    return int.from_bytes(value, "little")

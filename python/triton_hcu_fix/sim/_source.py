"""Finds the line of the user's source at which a wave stands.

The assembly's own line is often wrong for a spinning wave. LLVM gives a loop that it has emptied, or an
atomic that it has rewritten, no line at all, and such code inherits the line of whatever is printed
above it. So a spin is traced back along the code that ran, to the nearest line that can wait.
"""

import ast
import functools
import linecache
import os
import sys
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence

from .._executor import Instruction
from .._support import machine_code
from ._launches import Place


class SourceMap:
    """For one launch. `file` is where the kernel is defined, if that is known."""

    def __init__(
        self, assembly: str, instructions: Sequence[Instruction], executions: Sequence[int], file: str | None
    ) -> None:
        self.instructions = instructions
        self._library = os.path.dirname(sys.modules["triton"].__file__ or "") + os.sep
        # Triton's cache ignores a kernel's path, so the assembly may name a file that it was copied from.
        entry = next((each.source[-1].file for each in instructions if each.source), None)
        self._renamed = {entry: file} if file else {}
        self._successors: dict[int, list[int]] = defaultdict(list)
        self._predecessors: dict[int, list[int]] = defaultdict(list)
        for source, step in enumerate(machine_code.steps(assembly)):
            for target in step.successors if executions[source] else ():
                self._successors[source].append(target)
                self._predecessors[target].append(source)
        self.find = functools.cache(self._find)
        self._waits = functools.cache(_waiting_lines)

    def standing(self, pc: int, spinning: bool) -> tuple[tuple[Place, ...], str, int]:
        """The source, the instruction and the assembly's line, as a `Wave` has them."""
        instruction = self.instructions[pc]
        return self.find(pc, spinning), " ".join(instruction.text.split()), instruction.assembly_line

    def of_user(self, places: Iterable[Place]) -> tuple[Place, ...]:
        """Leaves out Triton's own library."""
        return tuple(
            Place(self._renamed.get(place.file, place.file), place.line)
            for place in places
            if place.line > 0 and not place.file.startswith(self._library)
        )

    def is_wait(self, pc: int) -> bool:
        """Whether it is the poll of a loop that stores nothing."""
        loop = _shortest_loop(pc, self._successors)
        stores = (self.instructions[other].opcode for other in loop)
        return (
            bool(loop)
            and reads_memory(self.instructions[pc].text)
            and not any("_store_" in each for each in stores)
        )

    def is_in_while(self, pc: int) -> bool:
        """Unlike `is_wait`, this is known before the loop has gone round."""
        return any(place.line in self._waits(place.file) for place in self.find(pc, False))

    def _find(self, pc: int, spinning: bool) -> tuple[Place, ...]:
        """The line, then each call that led to it."""
        earlier = list(_reachable(pc, self._predecessors))
        if spinning:
            # A loop that still polls has kept some line of its own. An emptied one has only its entry.
            loop = set(_reachable(pc, self._successors))
            polls = reads_memory(self.instructions[pc].text)
            for places in (self._places(other) for other in earlier if other in loop or not polls):
                if any(place.line in self._waits(place.file) for place in places):
                    return places
        return next(filter(None, map(self._places, earlier)), ()) or self._only_call()

    def _only_call(self) -> tuple[Place, ...]:
        """A library's function has no lines. If just one line has called any, that is where it was."""
        calls = (pc for pc in self._successors if self.instructions[pc].opcode == "s_swappc_b64")
        callers = set(filter(None, map(self._places, calls)))
        return callers.pop() if len(callers) == 1 else ()

    def _places(self, pc: int) -> tuple[Place, ...]:
        return self.of_user(Place(each.file, each.line) for each in self.instructions[pc].source)


def reads_memory(instruction: str) -> bool:
    return instruction.startswith("ds_") or "atomic" in instruction or "_load" in instruction


def _reachable(start: int, edges: Mapping[int, Iterable[int]]) -> Iterator[int]:
    """Nearest first."""
    seen, pending = {start}, deque([start])
    while pending:
        yield (pc := pending.popleft())
        fresh = [other for other in edges.get(pc, ()) if other not in seen]
        seen.update(fresh)
        pending += fresh


def _shortest_loop(start: int, edges: Mapping[int, Iterable[int]]) -> list[int]:
    ways: dict[int, int] = {}
    for pc in _reachable(start, edges):
        for other in edges.get(pc, ()):
            ways.setdefault(other, pc)
    loop = [ways[start]] if start in ways else []
    while loop and loop[-1] != start:
        loop.append(ways[loop[-1]])
    return loop


def _waiting_lines(file: str) -> set[int]:
    """The lines of every `while` statement and every `tl.atomic_poll`."""
    linecache.checkcache(file)
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return set()
    return {
        line
        for node in ast.walk(tree)
        if isinstance(node, ast.While) or (isinstance(node, ast.Attribute) and node.attr == "atomic_poll")
        for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)
    }

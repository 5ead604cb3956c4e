"""Finds the line of the user's source at which a wave stands.

The assembly's own line is often wrong for a spinning wave. LLVM gives a loop that it has emptied, or an
atomic that it has rewritten, no line at all, and such code inherits the line of whatever is printed
above it. So a spin is traced back along the code that ran, to the nearest line that can wait.
"""

import ast
import functools
import itertools
import linecache
import os
import sys
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeGuard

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
        self._polling_lines = functools.cache(_polling_lines)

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

    def wait_of(self, pc: int) -> Place | None:
        """The `while` that this instruction is in, or whose first poll it makes."""
        return next(filter(None, map(self.wait_at, self.find(pc, False))), None)

    def wait_at(self, place: Place) -> Place | None:
        line = self._polling_lines(place.file).get(place.line)
        return Place(place.file, line) if line else None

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
    return {line for node in _nodes(file) if _is_wait(node) for line in _lines(node)}


def _polling_lines(file: str) -> dict[int, int]:
    """For each of those lines, and the assignment before a `while`, the innermost wait's first line."""
    waits = {}
    for node in _nodes(file):  # Outer before inner.
        if _is_wait(node):
            waits.update(dict.fromkeys(_lines(node), _lines(node)[0]))
        for _, block in ast.iter_fields(node):
            for first, second in itertools.pairwise(block if isinstance(block, list) else ()):
                if isinstance(first, ast.Assign) and isinstance(second, ast.While):
                    waits.update(dict.fromkeys(_lines(first), second.lineno))
    return waits


def _nodes(file: str) -> Iterable[ast.AST]:
    linecache.checkcache(file)
    try:
        return ast.walk(ast.parse("".join(linecache.getlines(file))))
    except (SyntaxError, ValueError):
        return ()


def _is_wait(node: ast.AST) -> TypeGuard[ast.While | ast.Attribute]:
    return isinstance(node, ast.While) or (isinstance(node, ast.Attribute) and node.attr == "atomic_poll")


def _lines(node: ast.stmt | ast.expr) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)

"""What the source asked for: the loads, the atomics and the `while` loops of a kernel's TTIR.

The text is searched as Triton prints it: one operation a line, regions by indentation. Only what a rule
asks about is parsed, because most kernels have no volatile load and no fault to explain.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from functools import cached_property
from math import prod

from ..places import Place, Trace, place_of

_LOCATION_PART = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"(?::(\d{1,9}):(\d{1,9}))?|(#loc\d*)')
_ESCAPE = re.compile(rb"\\(?:([0-9A-F]{2})|(.))")
_OPERANDS = re.compile(r"tt\.load ([^:{]*)")
_READ_RESULT = re.compile(r"(%[^\s:]+)\S* = tt\.(?:load|call) ")
_DEFINITION = re.compile(r"\n(#loc\d*) = (.*)")
_ATOMIC = re.compile(r" = tt\.atomic_(?:rmw|cas) ")
_ORDER = re.compile(r" (relaxed|acquire|release|acq_rel), ")
_VALUE = re.compile(r"%[\w.$-]+")
_DEFINED = re.compile(r"(%[\w.$-]+)(?::\d+ =| =|: )")
_COMPARED = re.compile(r"arith\.cmp[if] \w+, (%[\w.$-]+)\S*, (%[\w.$-]+)")
_BARRIER = re.compile(r" (?:gpu|ttg)\.barrier\b")
_SHAPE = re.compile(r"tensor<((?:\d{1,9}x)+)")
_COHERENT = re.compile(r"(?:cacheModifier|cache_modifier) = cv\b")
_VOLATILE = "isVolatile = true"
_MAX_LOCATION_PARTS = 256
#: Of the operations directly in a function, in a module.
_BODY_INDENT = 4


def _unescape(literal: str) -> str:
    """MLIR writes a path as bytes, and the odd ones in base 16."""

    def byte(escape: re.Match[bytes]) -> bytes:
        return (
            bytes([int(escape[1], 16)]) if escape[1] else {b"n": b"\n", b"t": b"\t"}.get(escape[2], escape[2])
        )

    return _ESCAPE.sub(byte, literal.encode("utf-8", "surrogateescape")).decode("utf-8", "surrogateescape")


class Operation:
    """The line of `source` that holds `position`."""

    def __init__(self, source: "Source", position: int) -> None:
        self._source = source
        self.start = source.text.rfind("\n", 0, position) + 1
        self.end = source.text.index("\n", position)
        self.line = source.text[self.start : self.end]
        self.indent = len(self.line) - len(self.line.lstrip(" "))

    @cached_property
    def trace(self) -> Trace:
        return self._source.trace(self.line)

    @property
    def place(self) -> Place | None:
        return place_of(self.trace)

    @property
    def elements(self) -> int | None:
        """Of an access. None for a scalar."""
        shape = _SHAPE.search(self.line)
        return prod(map(int, shape[1].split("x")[:-1])) if shape else None


class Atomic(Operation):
    @property
    def order(self) -> str:
        """Its `sem`."""
        found = _ORDER.search(self.line)
        return found[1] if found else "acq_rel"

    @property
    def is_one_way(self) -> bool:
        """It only acquires or only releases, which no default does."""
        return self.order in ("acquire", "release")

    @property
    def is_cas(self) -> bool:
        return " tt.atomic_cas " in self.line

    @property
    def unlocks(self) -> bool:
        return " exch, " in self.line and self.elements is None and self.order != "relaxed"

    @property
    def is_masked(self) -> bool:
        return not self.is_cas and len(_VALUE.findall(self.line.partition(" : ")[0])) > 3

    @cached_property
    def is_used(self) -> bool:
        """A name may be used again once its region has ended."""
        text, result = self._source.text, self.line.partition(" = ")[0].strip()
        closing = re.compile(rf"\n {{0,{max(self.indent - 1, 0)}}}\}}").search(text, self.end)
        use = re.compile(rf"{re.escape(result)}(?![\w.$-])")
        return bool(use.search(text, self.end, closing.start() if closing else len(text)))


class Load(Operation):
    @property
    def is_volatile(self) -> bool:
        return _VOLATILE in self.line

    @property
    def is_coherent(self) -> bool:
        """It has the modifier `.cv`."""
        return bool(_COHERENT.search(self.line))

    @property
    def is_masked(self) -> bool:
        return "," in self.operands

    @property
    def operands(self) -> str:
        return "".join(_OPERANDS.findall(self.line)[:1])

    @property
    def always_runs(self) -> bool:
        """No mask, branch or loop in its function can keep it from running."""
        return self.indent == _BODY_INDENT and not self.is_masked


class Loop(Operation):
    @cached_property
    def _closing(self) -> Operation:
        """The brace that ends its second region, which is where its location stands."""
        braces = self._source.find(f"\n{' ' * self.indent}}}", self.end)
        lines = (Operation(self._source, position + 1) for position in braces)
        return next((each for each in lines if not each.line.rstrip().endswith("{")), self)

    @cached_property
    def _body(self) -> str:
        return self._source.text[self.end : self._closing.start]

    @cached_property
    def trace(self) -> Trace:
        return self._source.trace(self._closing.line)

    @cached_property
    def places(self) -> set[Place]:
        """The (line, column) of the `while` and of its condition."""
        tests = self._source.find(f"\n{' ' * self.indent}  scf.condition", self.end, self._closing.start)
        traces = [self.trace, *(Operation(self._source, position + 1).trace for position in tests)]
        return {trace[0][1:] for trace in traces if trace}

    @cached_property
    def loads(self) -> list[Load]:
        loads = self._source.loads
        first, last = (
            bisect(loads, at, key=lambda load: load.start) for at in (self.start, self._closing.start)
        )
        return loads[first:last]

    def holds_directly(self, operation: Operation) -> bool:
        """For one of its operations: no branch or other loop stands between them."""
        return operation.indent == self.indent + 2

    def places_inside(self) -> list[Place]:
        return [trace[0][1:] for trace in map(self._source.trace, self._body.split("\n")) if trace]

    @property
    def only_waits(self) -> bool:
        """It writes nothing, reads only plainly, and hands its next trip nothing but what it has read."""
        body = self._body
        if "tt.load " not in body or any(word in body for word in ("tt.store", "tt.atomic", _VOLATILE)):
            return False
        carried = re.findall(r"%[^\s,#]+", body.rstrip().rpartition("\n")[2].partition(" loc(")[0])
        return set(carried) <= set(_READ_RESULT.findall(body))

    @property
    def polls_a_cell(self) -> bool:
        """It writes nothing and loads only one cell, which its test compares with a fixed value."""
        if len(self.loads) != 1 or any(word in self._body for word in ("tt.store", "tt.atomic", "tt.dot")):
            return False
        (load,) = self.loads
        changing = set(_DEFINED.findall(self.line + self._body))
        result = set(_READ_RESULT.findall(load.line))
        tests = (set(pair) for pair in _COMPARED.findall(self._body.partition("scf.condition")[0]))
        return changing.isdisjoint(_VALUE.findall(load.operands)) and any(
            pair & changing == result for pair in tests
        )


class Source:
    def __init__(self, text: str) -> None:
        self.text = f"\n{text}\n"
        self.has_volatile = _VOLATILE in text

    @property
    def is_whole(self) -> bool:
        # Only the brace that closes the module stands first on its line.
        return "\n}" in self.text or self.text.count("{") == self.text.count("}") > 0

    @property
    def has_barrier(self) -> bool:
        return bool(_BARRIER.search(self.text))

    def find(self, word: str, start: int = 0, end: int | None = None) -> Iterator[int]:
        while (start := self.text.find(word, start, end)) >= 0:
            yield start
            start += len(word)

    @cached_property
    def _definitions(self) -> dict[str, str]:
        return dict(_DEFINITION.findall(self.text))

    def trace(self, line: str) -> Trace:
        """Names and call sites nest, but the places in them always read innermost first."""
        places = []
        pending = _LOCATION_PART.findall(line.rpartition(" loc(")[2])[::-1]
        for _ in range(_MAX_LOCATION_PARTS):
            if not pending:
                break
            file, row, column, alias = pending.pop()
            if alias:
                pending += _LOCATION_PART.findall(self._definitions.get(alias, ""))[::-1]
            elif row:
                places.append((_unescape(file), int(row), int(column)))
        return tuple(places)

    @cached_property
    def loads(self) -> list[Load]:
        return [Load(self, position) for position in self.find(" = tt.load ")]

    @cached_property
    def atomics(self) -> list[Atomic]:
        return [Atomic(self, found.start()) for found in _ATOMIC.finditer(self.text)]

    @cached_property
    def loops(self) -> list[Loop]:
        """Inner before outer."""
        return [Loop(self, position) for position in self.find(" scf.while ")][::-1]

    @cached_property
    def loops_by_test(self) -> dict[Place, Loop]:
        """The innermost loop that has each (line, column) among its `places`."""
        return {place: loop for loop in reversed(self.loops) for place in loop.places}

    @cached_property
    def _loops_by_operation(self) -> dict[Place, Loop]:
        return {place: loop for loop in reversed(self.loops) for place in loop.places_inside()}

    def loop_at(self, trace: Trace) -> Loop | None:
        """The `while` that has its test at `trace`, or else the innermost with an operation there."""
        if not trace:
            return None
        place = trace[0][1:]
        return self.loops_by_test.get(place) or self._loops_by_operation.get(place)

"""What the source asked for: the loads and the `while` loops of a kernel's TTIR.

The text is read a line at a time, as Triton prints it: one operation a line, regions by indentation.
"""

import functools
import re
from typing import NamedTuple

from .escapes import unescape
from .finding import Trace

_ALIAS = re.compile(r"\n(#loc\d*) = loc\((.*)\)")
_LOCATION_PART = re.compile(r'"((?:[^"\\]|\\.)*)"(?::(\d{1,9}):(\d{1,9}))?|(#loc\d*)')
_LOAD = re.compile(r"( *)%\S+ = tt\.load ([^:{]*)")
_WHILE = re.compile(r"( *)(?:%\S+ = )?scf\.while ")
_READ_RESULT = re.compile(r"(%[^\s:]+)\S* = tt\.(?:load|call) ")
_COHERENT = re.compile(r"(?:cacheModifier|cache_modifier) = cv\b")
_VOLATILE = "isVolatile = true"
_MAX_LOCATION_PARTS = 256
#: Of the operations directly in a function, in a module.
_BODY_INDENT = 4


class Load(NamedTuple):
    row: int
    trace: Trace
    is_volatile: bool
    #: It has the modifier `.cv`.
    is_coherent: bool
    operands: str
    #: No mask, branch or loop in its function can keep it from running.
    always_runs: bool


class Loop(NamedTuple):
    rows: range
    #: Of the `while`, and then of its condition.
    traces: tuple[Trace, ...]
    loads: list[Load]

    @property
    def places(self) -> set[tuple[int, int]]:
        return {trace[0][1:] for trace in self.traces if trace}


class Source:
    """Parsed at first use: most kernels have no volatile load and no fault to explain."""

    def __init__(self, text: str) -> None:
        self._text = text

    @property
    def has_volatile(self) -> bool:
        return _VOLATILE in self._text

    @functools.cached_property
    def _lines(self) -> list[str]:
        return self._text.split("\n")

    @functools.cached_property
    def _aliases(self) -> dict[str, str]:
        return dict(_ALIAS.findall(f"\n{self._text}"))

    def _trace(self, line: str) -> Trace:
        """Names and call sites nest, but the places in them always read innermost first."""
        places = []
        pending = _LOCATION_PART.findall(line.rpartition(" loc(")[2])[::-1]
        for _ in range(_MAX_LOCATION_PARTS):
            if not pending:
                break
            file, row, column, alias = pending.pop()
            if alias:
                pending += _LOCATION_PART.findall(self._aliases.get(alias, ""))[::-1]
            elif row:
                places.append((unescape(file, 16), int(row), int(column)))
        return tuple(places)

    @functools.cached_property
    def loads(self) -> list[Load]:
        return [
            Load(
                row,
                self._trace(line),
                _VOLATILE in line,
                bool(_COHERENT.search(line)),
                load[2],
                len(load[1]) == _BODY_INDENT and "," not in load[2],
            )
            for row, line in enumerate(self._lines)
            if "tt.load" in line and (load := _LOAD.match(line))
        ]

    def _loop(self, start: int, indent: str) -> Loop:
        lines = self._lines
        rows = range(start + 1, len(lines))
        ends = (row for row in rows if lines[row].startswith(f"{indent}}}") and not lines[row].endswith("{"))
        rows = range(start, next(ends, start) + 1)
        tests = [row for row in rows if lines[row].startswith(f"{indent}  scf.condition")]
        traces = tuple(self._trace(lines[row]) for row in (rows[-1], *tests))
        return Loop(rows, traces, [load for load in self.loads if load.row in rows])

    @functools.cached_property
    def loops(self) -> list[Loop]:
        """Inner before outer."""
        return [
            self._loop(row, loop[1])
            for row, line in reversed(list(enumerate(self._lines)))
            if "scf.while" in line and (loop := _WHILE.match(line))
        ]

    def loop_at(self, trace: Trace) -> Loop | None:
        """The `while` that has its test at `trace`, or else the innermost with an operation there."""
        if not trace:
            return None
        place = trace[0][1:]
        for loop in self.loops:
            if place in loop.places:
                return loop
        for loop in self.loops:
            if any(each[1:] == place for row in loop.rows for each in self._trace(self._lines[row])[:1]):
                return loop
        return None

    def only_waits(self, loop: Loop) -> bool:
        """Whether it writes nothing, and hands nothing to its next trip but what it has just read."""
        lines = self._lines[loop.rows.start : loop.rows.stop]
        body = "\n".join(lines)
        if not loop.loads or "tt.store" in body or "tt.atomic" in body or len(lines) < 2:
            return False
        carried = re.findall(r"%[^\s,#]+", lines[-2].partition(" loc(")[0])
        return set(carried) <= set(_READ_RESULT.findall(body))

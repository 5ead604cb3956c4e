"""What the source asked for: the loads of a kernel's TTIR, and the `while` loops around them."""

import functools
import re
from typing import NamedTuple

from .finding import Trace

_ALIAS = re.compile(r"^(#loc\d*) = loc\((.*)\)\s*$", re.MULTILINE)
_LOCATION_PART = re.compile(r'"((?:[^"\\]|\\.)*)"(?::(\d+):(\d+))?|(#loc\d*)')
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)")
_LOAD = re.compile(r'\s*%\S+ = "?tt\.load\b"?\(? ?([^:{]*)')
_COHERENT = re.compile(r"(?:cacheModifier|cache_modifier) = cv\b")
_VOLATILE = "isVolatile = true"
_MAX_LOCATION_PARTS = 256


class Load(NamedTuple):
    trace: Trace
    is_volatile: bool
    #: It has the modifier `.cv`.
    is_coherent: bool
    operands: str
    #: No mask, branch or loop can keep it from running.
    always_runs: bool
    #: The (line, column) of each `while` around it and of its test, innermost loop first.
    loops: tuple[set[tuple[int, int]], ...]


def _unescape(literal: str) -> str:
    def byte(escape: re.Match[bytes]) -> bytes:
        return bytes.fromhex(escape[1].decode()) if len(escape[1]) == 2 else escape[1]

    return _ESCAPE.sub(byte, literal.encode("utf-8", "surrogateescape")).decode("utf-8", "surrogateescape")


class Source:
    """Parsed at first use: most kernels have no volatile load and no fault to explain."""

    def __init__(self, text: str) -> None:
        self._text = text

    @property
    def has_volatile(self) -> bool:
        return _VOLATILE in self._text

    @functools.cached_property
    def _aliases(self) -> dict[str, str]:
        return dict(_ALIAS.findall(self._text))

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
            elif 0 < len(row) < 10 and len(column) < 10:
                places.append((_unescape(file), int(row), int(column)))
        return tuple(places)

    @functools.cached_property
    def loads(self) -> list[Load]:
        loads = []
        loops: list[tuple[int, set[tuple[int, int]]]] = []
        body_depth = None
        for line in self._text.split("\n"):
            if not ("tt.load" in line or "scf." in line or "tt.func" in line or "  }" in line):
                continue
            text = line.strip()
            depth = len(line) - len(line.lstrip())
            if text.startswith("tt.func"):
                body_depth = depth + 2 if text.startswith("tt.func public") else None
            elif "scf.while" in text.partition(" loc(")[0]:
                loops.append((depth, set()))
            elif loops and text.startswith("scf.condition"):
                loops[-1][1].update(place[1:] for place in self._trace(line)[:1])
            elif loops and depth == loops[-1][0] and text.startswith("}") and not text.endswith("{"):
                loops.pop()[1].update(place[1:] for place in self._trace(line)[:1])
            elif load := _LOAD.match(line):
                loads.append(
                    Load(
                        self._trace(line),
                        _VOLATILE in line,
                        bool(_COHERENT.search(line)),
                        load[1],
                        depth == body_depth and "," not in load[1],
                        tuple(places for _, places in reversed(loops)),
                    )
                )
        return loads

    def loads_in_loop(self, trace: Trace) -> list[Load] | None:
        """The loads of the `while` that the compiled code has at `trace`. None if none is known."""
        if not trace:
            return None
        return [load for load in self.loads if any(trace[0][1:] in places for places in load.loops)]

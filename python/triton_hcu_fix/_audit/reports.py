"""Writes findings as they come, so that memory stays flat however large the cache."""

import json
import os
from collections import Counter
from pathlib import Path
from typing import Protocol, TextIO
from urllib.parse import quote

from .. import __version__
from .._support.terminal import printable, styled
from . import graph
from .finding import RULES, Finding

_JSON_FIELDS = ("rule", "level", "kernel", "artifact", "file", "line", "message")
_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_COLOURS = {"error": "red", "warning": "yellow"}
_MAX_SOURCE_BYTES = 16 << 20
_MAX_LINE = 200


class Report(Protocol):
    def add(self, finding: Finding) -> None: ...

    def finish(self, summary: str, problems: list[str]) -> None:
        """`problems` are what went wrong with the audit itself. Standard error has had them."""


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def summarise(kernels: int, levels: Counter[str], unread: int, ignored: int) -> str:
    parts = [plural(levels["error"], "error"), plural(levels["warning"], "warning")]
    parts += [f"{ignored} ignored"] * bool(ignored) + [f"{plural(unread, 'file')} not audited"] * bool(unread)
    return f"Audited {plural(kernels, 'kernel')}: {', '.join(parts)}."


def write_graph(finding: Finding, stream: TextIO) -> None:
    for line in graph.draw(finding.draw()) if finding.draw else ():
        print("   ", styled(line, "red", stream) if graph.DIVERGENT in line else line, file=stream)


def _source_line(file: str, line: int) -> str | None:
    try:
        if not os.path.isfile(file):
            return None
        with open(file, "rb") as stream:
            lines = stream.read(_MAX_SOURCE_BYTES).splitlines()
    except OSError:
        return None
    if line > len(lines):
        return None
    text = lines[line - 1].decode("utf-8-sig", "replace").expandtabs(4).rstrip()
    return printable(text if len(text) <= _MAX_LINE else f"{text[:_MAX_LINE]}...")


class Text:
    def __init__(self, stream: TextIO, graphs: bool) -> None:
        self._stream = stream
        self._graphs = graphs
        self._shown: set[int] = set()
        self._after_repeat = False

    def _style(self, text: str, style: str) -> str:
        return styled(text, style, self._stream)

    def _print(self, *parts: str) -> None:
        print(*parts, file=self._stream)

    def add(self, finding: Finding) -> None:
        colour = _COLOURS[finding.level]
        heading = self._style(f"{finding.level}[{finding.rule}]", colour)
        place = printable(f"{finding.file}:{finding.line}" if finding.file else "(no line information)")
        artifact = printable(finding.artifact)
        # Autotuning compiles one kernel many times. Its later copies get a line each.
        key = hash((finding.rule, finding.kernel, place, finding.message))
        if finding.file and key in self._shown:
            self._print(f"{heading}: {place} again, in {artifact}")
            self._after_repeat = True
            return
        self._shown.add(key)
        self._end_repeats()
        self._print(f"{heading}: {self._style(RULES[finding.rule].summary, 'bold')}")
        gutter = " " * len(str(finding.line or 0))
        self._print(gutter + self._style("-->", "blue"), place, "in", printable(finding.kernel))
        if finding.file and finding.line and (text := _source_line(finding.file, finding.line)):
            code = text.lstrip()
            self._print(self._style(f"{finding.line} |", "blue"), text)
            carets = " " * (len(text) - len(code)) + self._style("^" * len(code), colour)
            self._print(gutter, self._style("|", "blue"), carets)
        notes = [f"called from {printable(file)}:{line}" for file, line in finding.callers]
        for note in (*notes, finding.problem, finding.remedy, f"compiled to {artifact}"):
            self._print(gutter, self._style("=", "blue"), note)
        if self._graphs:
            write_graph(finding, self._stream)
        self._print()

    def _end_repeats(self) -> None:
        if self._after_repeat:
            self._print()
        self._after_repeat = False

    def finish(self, summary: str, problems: list[str]) -> None:
        self._end_repeats()
        self._print(self._style(summary, "bold"))


class _JsonList:
    """Writes nothing until it has to, so that a refused input leaves standard output empty."""

    def __init__(self, stream: TextIO, prefix: str = "") -> None:
        self._stream = stream
        self._opening = f"{prefix}["
        self._is_open = False

    def append(self, item: object) -> None:
        self._stream.write(f"{',' if self._is_open else self._opening}\n  {json.dumps(item)}")
        self._is_open = True

    def close(self, suffix: str = "") -> None:
        ending = "\n" if self._is_open else self._opening
        self._stream.write(f"{ending}]{suffix}\n")


class Json:
    def __init__(self, stream: TextIO) -> None:
        self._list = _JsonList(stream)

    def add(self, finding: Finding) -> None:
        self._list.append({name: getattr(finding, name) for name in _JSON_FIELDS})

    def finish(self, summary: str, problems: list[str]) -> None:
        self._list.close()


def _sarif_location(file: str, line: int | None = None) -> dict[str, object]:
    """Relative where it can be: that is how code review tools match a file to their repository."""
    path = Path(os.path.abspath(file))
    here = Path.cwd()
    uri = quote(os.fsencode(path.relative_to(here))) if path.is_relative_to(here) else path.as_uri()
    region = {"region": {"startLine": line}} if line else {}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, **region}}


def _sarif_text(text: str) -> dict[str, str]:
    """In SARIF, square brackets make a link and braces a placeholder."""
    escapes = {"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": printable(text).translate(str.maketrans(escapes))}


class Sarif:
    def __init__(self, stream: TextIO) -> None:
        rules = [
            {
                "id": rule.name,
                "shortDescription": _sarif_text(rule.summary),
                "help": _sarif_text(f"See docs/rules/{rule.name}.md in the manual of triton-hcu-fix."),
                "defaultConfiguration": {"level": rule.level},
            }
            for rule in RULES.values()
        ]
        tool = json.dumps({"driver": {"name": "triton-hcu-fix", "version": __version__, "rules": rules}})
        opening = (
            f'{{"$schema": "{_SARIF_SCHEMA}", "version": "2.1.0", "runs": [{{"tool": {tool}, "results": '
        )
        self._list = _JsonList(stream, opening)

    def add(self, finding: Finding) -> None:
        location = _sarif_location(finding.file or finding.artifact, finding.line)
        location["logicalLocations"] = [{"name": printable(finding.kernel), "kind": "function"}]
        callers = [
            {"id": index, **_sarif_location(file, line), "message": _sarif_text("Called from here.")}
            for index, (file, line) in enumerate(finding.callers)
        ]
        self._list.append(
            {
                "ruleId": finding.rule,
                "ruleIndex": list(RULES).index(finding.rule),
                "level": finding.level,
                "message": _sarif_text(finding.message),
                "locations": [location],
                "relatedLocations": callers,
                "properties": {"artifact": printable(finding.artifact)},
            }
        )

    def finish(self, summary: str, problems: list[str]) -> None:
        notifications = [{"level": "error", "message": _sarif_text(problem)} for problem in problems]
        invocation = {"executionSuccessful": not problems, "toolExecutionNotifications": notifications}
        self._list.close(f', "invocations": [{json.dumps(invocation)}]}}]}}')

"""Findings for a person to read."""

import os
import tokenize
from collections import Counter
from collections.abc import Mapping
from itertools import islice
from typing import TextIO

from ..._support.terminal import printable, styled
from ..finding import Explanation, Finding, Rule
from . import drawing

_COLOURS = {"error": "red", "warning": "yellow"}
_MAX_SOURCE_BYTES = 16 << 20
_MAX_LINE = 200


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def write_graph(finding: Finding, stream: TextIO) -> None:
    for line in drawing.draw(finding.draw()) if finding.draw else ():
        print("   ", styled(line, "red", stream) if drawing.DIVERGENT in line else line, file=stream)


def _source_line(file: str, line: int) -> str | None:
    try:
        if not os.path.isfile(file) or os.path.getsize(file) > _MAX_SOURCE_BYTES:
            return None
        with tokenize.open(file) as stream:
            text = next(islice(stream, line - 1, None), "").expandtabs(4).rstrip()
    except (OSError, SyntaxError, ValueError, LookupError):
        return None
    return printable(text if len(text) <= _MAX_LINE else f"{text[:_MAX_LINE]}...")


class Text:
    def __init__(self, stream: TextIO, rules: Mapping[str, Rule], graphs: bool, artifact_is: str) -> None:
        self._artifact_is = artifact_is
        self._rules = rules
        self._stream = stream
        self._graphs = graphs
        self._shown: set[int] = set()
        self._after_repeat = False
        self._unchanged: Counter[str] = Counter()
        #: The errors and warnings in old stock builds that have a repaired build beside them, and in others.
        self._superseded = self._others = 0

    def _style(self, text: str, style: str) -> str:
        return styled(text, style, self._stream)

    def _print(self, *parts: str) -> None:
        print(*parts, file=self._stream)

    def _repeats(self, key: int | None, line: str) -> bool:
        """Autotuning compiles one kernel many times. Its later copies get only `line`."""
        if key in self._shown:
            self._print(line)
            self._after_repeat = True
            return True
        if key is not None:
            self._shown.add(key)
        self._end_repeats()
        return False

    def add(self, finding: Finding) -> None:
        colour = _COLOURS[finding.level]
        heading = self._style(f"{finding.level}[{finding.rule}]", colour)
        self._superseded += bool(finding.repaired_in)
        self._others += not finding.repaired_in
        if finding.repaired_in:
            heading += " in an old stock build"
        place = printable(f"{finding.file}:{finding.line}" if finding.file else "(no line information)")
        artifact = printable(finding.artifact)
        key = hash((finding.rule, finding.kernel, place, finding.message))
        if self._repeats(key if finding.file else None, f"{heading}: {place} again, in {artifact}"):
            return
        self._print(f"{heading}: {self._style(self._rules[finding.rule].summary, 'bold')}")
        gutter = " " * len(str(finding.line or 0))
        self._print(gutter + self._style("-->", "blue"), place, "in", printable(finding.kernel))
        if finding.file and finding.line and (text := _source_line(finding.file, finding.line)):
            code = text.lstrip()
            self._print(self._style(f"{finding.line} |", "blue"), text)
            carets = " " * (len(text) - len(code)) + self._style("^" * len(code), colour)
            self._print(gutter, self._style("|", "blue"), carets)
        notes = [f"called from {printable(file)}:{line}" for file, line in finding.callers]
        for note in (*notes, finding.problem, finding.remedy, f"{self._artifact_is} {artifact}"):
            self._print(gutter, self._style("=", "blue"), printable(note))
        if self._graphs:
            write_graph(finding, self._stream)
        self._print()

    def explain(self, explanation: Explanation) -> None:
        if not explanation.changes:
            self._unchanged[explanation.state] += 1
            return
        heading, kernel = self._style("note", "green"), printable(explanation.kernel)
        artifact = printable(explanation.artifact)
        key = hash((explanation.kernel, explanation.state, explanation.changes))
        if self._repeats(key, f"{heading}: the same for {kernel} again, in {artifact}"):
            return
        self._print(f"{heading}: {self._style(f'{kernel} was {printable(explanation.state)}', 'bold')}")
        file = None
        for change in explanation.changes:
            if change.file and change.file != file:
                file = change.file
                self._print(self._style("  -->", "blue"), printable(file))
            where = f"line {change.line}" if change.line else change.pass_name
            self._print(f"   {self._style(f'{printable(where)}:', 'blue')} {printable(change.sentence)}")
        self._print(self._style("   =", "blue"), f"compiled to {artifact}")
        self._print()

    def _end_repeats(self) -> None:
        if self._after_repeat:
            self._print()
        self._after_repeat = False

    def finish(self, summary: str, problems: list[str], notes: list[str]) -> None:
        self._end_repeats()
        for state, count in self._unchanged.items():
            self._print(f"{plural(count, 'kernel')} {'was' if count == 1 else 'were'} {printable(state)}.")
        if self._superseded:
            self._print(
                f"Findings in old stock builds of kernels that have since been repaired: {self._superseded}. "
                f"In other builds: {self._others}."
            )
        self._print(self._style(summary, "bold"))

"""Findings as a list of JSON objects."""

import json
from typing import TextIO

from ..finding import Explanation, Finding

_FIELDS = ("rule", "level", "kernel", "artifact", "file", "line", "message")


class JsonList:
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
        self._list = JsonList(stream)

    def add(self, finding: Finding) -> None:
        fields = (*_FIELDS, "repaired_in") if finding.repaired_in else _FIELDS
        self._list.append({name: getattr(finding, name) for name in fields})

    def explain(self, explanation: Explanation) -> None:
        for finding in explanation.as_findings():
            self.add(finding)

    def finish(self, summary: str, problems: list[str], notes: list[str]) -> None:
        self._list.close()

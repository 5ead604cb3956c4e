"""Findings as SARIF 2.1.0."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TextIO
from urllib.parse import quote

from ... import __version__
from ..._support.terminal import printable
from ..finding import Explanation, Finding, Rule
from .json_list import JsonList

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def _location(file: str, line: int | None = None) -> dict[str, object]:
    """Relative where it can be: that is how code review tools match a file to their repository."""
    path = Path(os.path.abspath(file))
    here = Path.cwd()
    uri = quote(os.fsencode(path.relative_to(here))) if path.is_relative_to(here) else path.as_uri()
    region = {"region": {"startLine": line}} if line else {}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, **region}}


def _text(text: str) -> dict[str, str]:
    """In SARIF, square brackets make a link and braces a placeholder."""
    escapes = {"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": printable(text).translate(str.maketrans(escapes))}


def _markdown(rule: Rule) -> str:
    """Without the links, which lead nowhere outside the manual."""
    details = re.sub(r"\[([^]]*)\]\([\w.#-]+\)", r"\1", rule.details.strip())
    return details.replace("{", "{{").replace("}", "}}")


class Sarif:
    def __init__(self, stream: TextIO, rules: Mapping[str, Rule]) -> None:
        self._names = list(rules)
        described = [
            {
                "id": rule.name,
                "shortDescription": _text(rule.summary),
                "help": {
                    **_text(f"See docs/rules.md#{rule.name} in the manual of triton-hcu-fix."),
                    "markdown": _markdown(rule),
                },
                "defaultConfiguration": {"level": rule.level},
            }
            for rule in rules.values()
        ]
        tool = json.dumps({"driver": {"name": "triton-hcu-fix", "version": __version__, "rules": described}})
        opening = f'{{"$schema": "{_SCHEMA}", "version": "2.1.0", "runs": [{{"tool": {tool}, "results": '
        self._list = JsonList(stream, opening)

    def add(self, finding: Finding) -> None:
        location = _location(finding.file or finding.artifact, finding.line)
        location["logicalLocations"] = [{"name": printable(finding.kernel), "kind": "function"}]
        callers = [
            {"id": index, **_location(file, line), "message": _text("Called from here.")}
            for index, (file, line) in enumerate(finding.callers)
        ]
        # What `--explain` adds is named after a pass, which is no rule.
        index = {"ruleIndex": self._names.index(finding.rule)} if finding.rule in self._names else {}
        twin = {"repaired_in": printable(finding.repaired_in)} if finding.repaired_in else {}
        self._list.append(
            {
                "ruleId": finding.rule,
                **index,
                "level": finding.level,
                "message": _text(finding.message),
                "locations": [location],
                "relatedLocations": callers,
                "properties": {"artifact": printable(finding.artifact), **twin},
            }
        )

    def explain(self, explanation: Explanation) -> None:
        for finding in explanation.as_findings():
            self.add(finding)

    def finish(self, summary: str, problems: list[str], notes: list[str]) -> None:
        notifications = [{"level": "error", "message": _text(problem)} for problem in problems]
        notifications += [{"level": "warning", "message": _text(note)} for note in notes]
        invocation = {"executionSuccessful": not problems, "toolExecutionNotifications": notifications}
        self._list.close(f', "invocations": [{json.dumps(invocation)}]}}]}}')

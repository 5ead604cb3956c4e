"""`doctor`: shows the host, the profile, and whether the repair is really active."""

import argparse
import dataclasses
import json
import os
import re
import sys
from collections.abc import Iterator

from .._cases.doctor import Findings, examine
from .._cases.doctor.findings import HOLDS
from .._support import settings as _settings
from .._support.terminal import printable, styled

_RAN_ON_THE_EXECUTOR = "A rule that holds ran right on the executor, a simulation. Nothing ran on a device."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the same as one JSON object")


def main(args: argparse.Namespace) -> int:
    _settings.validated()
    findings = examine()
    print(json.dumps(dataclasses.asdict(findings), indent=2) if args.json else "\n".join(_lines(findings)))
    return 0 if findings.active else 1


def _lines(findings: Findings) -> Iterator[str]:
    for label, value in _facts(findings):
        if value:
            yield f"{label:<16}{printable(value)}"
    if findings.reports:
        yield ""
        yield from _table(
            ("report", "stock", "as installed", "repairs"),
            *(
                (each.name, _faults(each.stock), _faults(each.fixed), ", ".join(each.repairs) or "none")
                for each in findings.reports
            ),
        )
    if findings.rules:
        yield ""
        yield from _table(
            ("rule", "stock", "as installed"),
            *((f"{each.number} {each.rule}", each.stock, each.fixed) for each in findings.rules),
        )
    yield ""
    if findings.active:
        yield styled("The repair is active.", "green", sys.stdout)
        ran = any(rule.fixed == HOLDS for rule in findings.rules)
        yield _RAN_ON_THE_EXECUTOR if ran else "That is judged from the compiled code. Nothing was launched."
    elif findings.rules:
        yield styled("The repair is applied, but it is NOT complete.", "red", sys.stdout)
    else:
        yield styled("The repair is NOT active.", "red", sys.stdout)
    yield from (printable(_anonymous(each)) for each in findings.advice)


def _facts(findings: Findings) -> Iterator[tuple[str, str | None]]:
    yield "triton-hcu-fix", f"{findings.version} in {_anonymous(findings.path)}"
    yield "Python", findings.python
    yield "Triton", findings.triton and f"{findings.triton} in {_anonymous(findings.triton_path)}"
    yield "distribution", findings.distribution
    yield "host", findings.host and f"{findings.host} ({findings.vendor})"
    yield "profile", findings.profile
    if findings.target:
        device = findings.device or "no device found"
        yield "device", f"{device}, so compiled for {findings.target}"
    yield "environment", " ".join(f"{name}={value}" for name, value in findings.environment.items())


def _anonymous(text: str | None) -> str:
    """The output is meant for a public bug report."""
    home = os.path.expanduser("~").rstrip(os.sep)
    return re.sub(rf"(?<!\S){re.escape(home)}(?=/)", "~", str(text)) if home else str(text)


def _table(*rows: tuple[str, ...]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


def _faults(rules: list[str]) -> str:
    return ", ".join(rules) or "no fault"

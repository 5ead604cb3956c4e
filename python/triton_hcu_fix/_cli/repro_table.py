"""Prints the results: where they ran, a table, what went wrong, and a verdict."""

import shutil
import textwrap
from collections.abc import Iterator, Sequence
from typing import TextIO

from .._cases.results import Machine, Result, Run
from .._support.terminal import printable, styled

_STYLES = {"ok": "green", "timeout": "yellow", "unsupported": "yellow"}
_INDENT = "  "


def render(machine: Machine, results: Sequence[Result], notes: Sequence[str], stream: TextIO) -> str:
    paragraphs = [list(machine.description), list(_table(results, stream))]
    for result in results:
        for build, run in (("stock", result.stock), ("repaired", result.fixed)):
            paragraphs.append(list(_details(f"{printable(result.name)}, {build}", run, stream)))
    width = min(shutil.get_terminal_size((100, 24)).columns, 100)
    paragraphs.append([line for note in notes for line in textwrap.wrap(note, width)])
    paragraphs.append([_verdict(results, stream)])
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _table(results: Sequence[Result], stream: TextIO) -> Iterator[str]:
    head = [("case", "bold"), ("stock", "bold"), ("repaired", "bold"), ("values once repaired", "bold")]
    rows = [
        [
            (printable(each.name), ""),
            _cell(each.stock),
            _cell(each.fixed),
            (printable(each.fixed.worst.values), ""),
        ]
        for each in results
    ]
    columns = [column for column in zip(head, *rows, strict=True) if any(text for text, _ in column[1:])]
    widths = [max(len(text) for text, _ in column) for column in columns]
    lines = list(zip(*columns, strict=True))
    lines.insert(1, tuple(("-" * width, "dim") for width in widths))
    for line in lines:
        cells = (
            (styled(text, style, stream) if style else text) + " " * (width - len(text))
            for (text, style), width in zip(line, widths, strict=True)
        )
        yield (_INDENT + "   ".join(cells)).rstrip()


def _cell(run: Run | None) -> tuple[str, str]:
    if run is None:
        return "not run", "dim"
    share = f" ({run.hits} of {len(run.trials)})" if run.hits < len(run.trials) else ""
    return run.outcome + share, _STYLES.get(run.outcome, "red")


def _details(title: str, run: Run | None, stream: TextIO) -> Iterator[str]:
    if run is None or (run.outcome == "ok" and not run.warnings):
        return
    worst = run.worst
    outcome = styled(worst.outcome, _STYLES.get(worst.outcome, "red"), stream)
    example = f" ({printable(worst.label)})" if worst.label and worst.outcome != "ok" else ""
    yield f"{styled(title, 'bold', stream)}: {outcome}{example}"
    values = [printable(worst.values)] if worst.values and worst.outcome != "ok" else []
    warnings = [f"warning: {warning}" for warning in run.warnings]
    yield from (_INDENT + line for line in (*worst.explanation, *values, *warnings))


def _verdict(results: Sequence[Result], stream: TextIO) -> str:
    count = len(results)
    right = sum(result.fixed.outcome == "ok" for result in results)
    repaired = styled(f"Repaired: {right} of {count} right.", "green" if right == count else "red", stream)
    stock = [result.stock.outcome == "ok" for result in results if result.stock]
    if not stock:
        return f"{repaired} Stock can hang the card, so it runs only with --stock."
    return f"Stock: {sum(stock)} of {count} right. {repaired}"

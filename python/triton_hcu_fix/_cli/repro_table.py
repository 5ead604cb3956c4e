"""Prints the results: where they ran, a table, what went wrong, and a verdict."""

import collections
import shutil
import textwrap
from collections.abc import Iterator, Sequence
from typing import TextIO

from .._cases.results import Machine, Result, Run
from .._support.terminal import printable, styled

_STYLES = {"ok": "green", "timeout": "yellow", "unsupported": "yellow"}
_INDENT = "  "


def render(machine: Machine, results: Sequence[Result], notes: Sequence[str], stream: TextIO) -> str:
    uses = collections.Counter(result.name for result in results)
    names = [printable(each.name if uses[each.name] == 1 else each.path) for each in results]
    paragraphs = [list(machine.description), list(_table(names, results, stream))]
    for name, result in zip(names, results, strict=True):
        for build, run in (("stock", result.stock), ("repaired", result.fixed)):
            paragraphs.append(list(_details(f"{name}, {build}", run, stream)))
    width = min(shutil.get_terminal_size((100, 24)).columns, 100)
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    paragraphs.append([line for note in notes for line in wrapper.wrap(note)])
    paragraphs.append([_verdict(results, stream)])
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _table(names: Sequence[str], results: Sequence[Result], stream: TextIO) -> Iterator[str]:
    head = [("case", "bold"), ("stock", "bold"), ("repaired", "bold"), ("values once repaired", "bold")]
    rows = [
        [
            (name, ""),
            _cell(each.stock),
            _repaired_cell(each),
            (printable(each.fixed.worst.values), ""),
        ]
        for name, each in zip(names, results, strict=True)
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


def _repaired_cell(result: Result) -> tuple[str, str]:
    text, style = _cell(result.fixed)
    if result.is_as_expected:
        return (text, style) if result.fixed.outcome == "ok" else (f"{text}, as expected", "green")
    if result.expected.outcomes == ("ok",):
        return text, style
    return f"{text}, expected {' or '.join(result.expected.outcomes)}", "red"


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
    failed = sum(each.is_as_expected and each.fixed.outcome != "ok" for each in results)
    passed = sum(not each.is_as_expected and each.fixed.outcome == "ok" for each in results)
    text = f"Repaired: {right} of {count} right."
    text += f" {failed} failed as expected." * bool(failed) + f" {passed} should have failed." * bool(passed)
    repaired = styled(text, "green" if all(each.is_as_expected for each in results) else "red", stream)
    stock = [result.stock.outcome == "ok" for result in results if result.stock]
    if not stock:
        return f"{repaired} Stock can hang the card, so it runs only with --stock."
    return f"Stock: {sum(stock)} of {count} right. {repaired}"

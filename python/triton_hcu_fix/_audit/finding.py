"""What an audit reports."""

from collections.abc import Callable
from typing import NamedTuple

from .._support.record import Change
from .graph import Graph


class UnreadableIR(ValueError):
    """The text is not a whole compiled kernel that we can read. The message says why."""


class Rule(NamedTuple):
    name: str
    level: str
    summary: str
    #: Its section of docs/rules.md, in Markdown. `scripts/write-docs` makes that page.
    details: str


class Finding(NamedTuple):
    rule: str
    level: str
    kernel: str
    artifact: str
    #: None, like `line`, for a kernel that was compiled without line information.
    file: str | None
    line: int | None
    problem: str
    remedy: str
    #: The user's own calls that lead to the line, as (file, line), innermost first.
    callers: tuple[tuple[str, int], ...] = ()
    draw: Callable[[], Graph] | None = None
    #: The plugin may cure it, and has not been at work on this build.
    awaits_plugin: bool = False
    #: For an old stock build: a repaired build of the same kernel.
    repaired_in: str | None = None

    @property
    def message(self) -> str:
        return f"{self.problem} {self.remedy}" if self.remedy else self.problem


class Gap(NamedTuple):
    """Rules that could not judge a kernel."""

    rules: tuple[str, ...]
    #: In words that fit after "the kernel has".
    reason: str
    #: False where a rule only lacks a file that the user need not give, or still does most of its work.
    is_fatal: bool = True


class Judgement(NamedTuple):
    findings: list[Finding]
    gaps: list[Gap]

    def plus(self, other: "Judgement") -> "Judgement":
        return Judgement(self.findings + other.findings, self.gaps + other.gaps)


class Explanation(NamedTuple):
    """What the plugin did to one build of a kernel."""

    kernel: str
    artifact: str
    #: What became of the build, in words that fit after "was" and after "were".
    state: str
    changes: tuple[Change, ...] = ()

    def as_findings(self) -> list[Finding]:
        """For the formats that programs read."""
        changes = self.changes or (Change("unchanged", None, None, f"This kernel was {self.state}."),)
        return [
            Finding(
                each.pass_name, "note", self.kernel, self.artifact, each.file, each.line, each.sentence, ""
            )
            for each in changes
        ]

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
    #: Where the manual explains it, if not on a page of its own.
    page: str | None = None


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

    @property
    def message(self) -> str:
        return f"{self.problem} {self.remedy}" if self.remedy else self.problem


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

"""What an audit reports."""

from collections.abc import Callable
from typing import NamedTuple

from .graph import Graph


class UnreadableIR(ValueError):
    """The text is not a whole compiled kernel that we can read. The message says why."""


class Rule(NamedTuple):
    name: str
    level: str
    summary: str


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

    @property
    def message(self) -> str:
        return f"{self.problem} {self.remedy}"

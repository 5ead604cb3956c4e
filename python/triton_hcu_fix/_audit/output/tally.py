"""One run of `check` or `scan`, from its first finding to its exit status."""

import sys
from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol

from ..._support.errors import InputError
from ..._support.terminal import printable
from ..finding import Explanation, Finding, Rule
from .json_list import Json
from .sarif import Sarif
from .text import Text, plural, write_graph

FORMATS = ("text", "json", "sarif")


class Wording(NamedTuple):
    """The words in which one command's output differs from another's."""

    verb: str
    participle: str
    #: What introduces the file in which a kernel was found.
    artifact_is: str
    #: What to call the kernels that have findings, if the summary is to count them.
    with_findings: str | None = None


class _Writer(Protocol):
    def add(self, finding: Finding) -> None: ...

    def explain(self, explanation: Explanation) -> None: ...

    def finish(self, summary: str, problems: list[str]) -> None:
        """`problems` are what went wrong with the run itself. Standard error has had them."""


def _complain(level: str, text: str) -> None:
    print(f"triton-hcu-fix: {level}: {printable(text)}", file=sys.stderr)


class Tally:
    def __init__(
        self,
        form: str,
        rules: Mapping[str, Rule],
        wording: Wording,
        ignored: Collection[str] = (),
        graphs: bool = False,
    ) -> None:
        """`form` is one of FORMATS."""
        self._wording = wording
        self._ignored_rules = ignored
        self._graphs_on_stderr = graphs and form != "text"
        self._writer: _Writer
        if form == "text":
            self._writer = Text(sys.stdout, rules, graphs, wording.artifact_is)
        else:
            self._writer = Json(sys.stdout) if form == "json" else Sarif(sys.stdout, rules)
        self._kernels = self._with_findings = self._ignored = 0
        self._levels: Counter[str] = Counter()
        self._gaps: Counter[str] = Counter()
        self._problems: list[str] = []
        self._unread: set[str] = set()
        self._refused = False

    def unreadable(self, file: str, cause: str, is_named: bool) -> None:
        """A file that the user named is an error. One that was only found is not."""
        self._problems.append(f"cannot {self._wording.verb} {file}: {cause}")
        self._unread.add(file)
        self._refused |= is_named
        _complain("error" if is_named else "warning", self._problems[-1])

    def damaged(self, artifact: str, damage: str) -> None:
        _complain(
            "warning",
            f"the metadata beside {artifact} is damaged ({damage}), so the kernel is judged as stock. "
            "Delete its folder to have it compiled again",
        )

    def explain(self, explanation: Explanation) -> None:
        self._writer.explain(explanation)

    def kernel(self, findings: list[Finding], gap: str | None = None) -> None:
        """`gap` is what the kernel had that kept some rules from running."""
        self._kernels += 1
        self._with_findings += bool(findings)
        if gap:
            self._gaps[gap] += 1
        for finding in findings:
            if finding.rule in self._ignored_rules:
                self._ignored += 1
                continue
            self._levels[finding.level] += 1
            self._writer.add(finding)
            if self._graphs_on_stderr and finding.draw:
                print(printable(f"{finding.rule} at {finding.file}:{finding.line}"), file=sys.stderr)
                write_graph(finding, sys.stderr)

    def _summary(self) -> str:
        parts = [plural(self._levels["error"], "error"), plural(self._levels["warning"], "warning")]
        if self._ignored:
            parts.append(f"{self._ignored} ignored")
        if self._problems:
            parts.append(f"{plural(len(self._unread), 'file')} not {self._wording.participle}")
        kernels = plural(self._kernels, "kernel")
        if self._wording.with_findings:
            kernels += f", {self._with_findings} {self._wording.with_findings}"
        return f"{self._wording.participle.capitalize()} {kernels}: {', '.join(parts)}."

    def finish(self, if_empty: str, failure: str | None = None) -> int:
        """Returns the exit status. `failure` is how the user's command failed."""
        if not self._kernels:
            if self._refused:
                return 2
            cause = "no kernel could be read" if self._problems else if_empty
            raise InputError(f"nothing to {self._wording.verb}: {cause}")
        self._writer.finish(self._summary(), [*self._problems, failure] if failure else self._problems)
        sys.stdout.flush()
        for gap, count in self._gaps.items():
            _complain("note", f"{plural(count, 'kernel')} had {gap}")
        if failure:
            _complain("error", failure)
        return 2 if self._refused else int(bool(self._levels["error"] or failure))

"""One run of `check` or `scan`, from its first finding to its exit status."""

import sys
from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol

from ..._support.errors import InputError
from ..._support.terminal import printable
from ..finding import Explanation, Finding, Gap, Rule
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

    def finish(self, summary: str, problems: list[str], notes: list[str]) -> None:
        """`problems` and `notes` are about the run itself. Standard error gets them too."""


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
        """`form` is one of FORMATS. `ignored` are the arguments of `--ignore`."""
        self._wording = wording
        self._ignored_rules = {name.strip() for argument in ignored for name in argument.split(",")} - {""}
        for name in sorted(self._ignored_rules - rules.keys()):
            raise InputError(f"no rule is called {name!r}; the rules are {', '.join(rules)}")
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

    def unreadable(self, file: str, cause: str, part: str = "") -> None:
        """The rest is still reported, and the exit status is 2."""
        self._problems.append(f"cannot {self._wording.verb} {file}{part}: {cause}")
        self._unread.add(file)
        _complain("error", self._problems[-1])

    def gap(self, file: str, gap: Gap) -> None:
        """Some rules could not judge a kernel."""
        if not (rules := [rule for rule in gap.rules if rule not in self._ignored_rules]):
            return
        if gap.is_fatal:
            self.unreadable(file, f"it has {gap.reason}", part=f" for {', '.join(rules)}")
        else:
            self._gaps[gap.reason] += 1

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
        self.add(findings)

    def add(self, findings: list[Finding]) -> None:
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
        if not self._kernels and not self._levels:
            if self._problems:
                return 2
            raise InputError(f"nothing to {self._wording.verb}: {if_empty}")
        notes = [f"{plural(count, 'kernel')} had {gap}" for gap, count in self._gaps.items()]
        self._writer.finish(self._summary(), [*self._problems, failure] if failure else self._problems, notes)
        sys.stdout.flush()
        for note in notes:
            _complain("note", note)
        if failure:
            _complain("error", failure)
        return 2 if self._problems else int(bool(self._levels["error"] or failure))

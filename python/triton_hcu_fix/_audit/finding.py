"""The rules' names, and what a rule reports."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .graph import Graph

#: (file, line, column), then the same for each call that it was inlined at.
Trace = tuple[tuple[str, int, int], ...]


class UnreadableIR(ValueError):
    """The text is not a whole compiled kernel that we can read. The message says why."""


class Rule(NamedTuple):
    name: str
    level: str
    summary: str
    #: The vendors for whom the plugin's default profile repairs it.
    cured_on: tuple[str, ...] = ()


IRREDUCIBLE_LOOP = Rule(
    "irreducible-loop",
    "error",
    "A loop with two entries splits a wave around a barrier or a hand-over between lanes",
    ("amd", "metax"),
)
DIVERGENT_BARRIER = Rule(
    "divergent-barrier", "error", "A barrier stands under a branch on the thread id", ("amd", "metax")
)
LOST_VOLATILE = Rule(
    "lost-volatile", "error", "A volatile load was compiled as a plain one", ("amd", "metax")
)
ENDLESS_LOOP = Rule("endless-loop", "error", "A loop can never exit", ("amd", "metax"))
ACQUIRE_POLL = Rule("acquire-poll", "error", "A poll was promoted to an acquire load on PPU", ("ppu",))
PLAIN_LOAD_WAIT = Rule("plain-load-wait", "warning", "A loop waits on a plain load", ("amd", "metax"))
UNCOVERED_RELEASE = Rule(
    "uncovered-release", "warning", "A release does not cover the other warps", ("amd", "metax", "ppu")
)

RULES = {
    rule.name: rule
    for rule in (
        IRREDUCIBLE_LOOP,
        DIVERGENT_BARRIER,
        LOST_VOLATILE,
        ENDLESS_LOOP,
        ACQUIRE_POLL,
        PLAIN_LOAD_WAIT,
        UNCOVERED_RELEASE,
    )
}


class Fault(NamedTuple):
    """What a rule sees, before it is known which file it is in and who can cure it."""

    rule: Rule
    trace: Trace
    #: What will go wrong.
    problem: str
    #: What the kernel's author can do, as an imperative clause.
    change: str
    #: Whether the compiler is to blame and not the source. None if only the TTIR could tell.
    by_compiler: bool | None = True
    draw: "Callable[[], Graph] | None" = None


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
    draw: "Callable[[], Graph] | None" = None

    @property
    def message(self) -> str:
        return f"{self.problem} {self.remedy}"


def in_triton(file: str) -> bool:
    return "/triton/language/" in file


def users_places(trace: Trace) -> list[tuple[str, int]]:
    """The (file, line) of a trace, but for those inside Triton's own functions, such as `tl.max`."""
    places = [(file, line) for file, line, _ in trace if line]
    return [place for place in places if not in_triton(place[0])] or places


def _remedy(fault: Fault, vendor: str, repaired: bool) -> str:
    must_change = f"kernel must change: {fault.change}."
    if fault.by_compiler is False:
        return f"The plugin cannot cure this. The {must_change}"
    if repaired:
        return f"The plugin's repair did not cure this. The {must_change}"
    if vendor not in fault.rule.cured_on:
        return f"By default the plugin does not repair this on this backend, so the {must_change}"
    if fault.by_compiler is None:
        return f"The plugin cures this if the source waits on a volatile load. If not, the {must_change}"
    return "The plugin cures this: compile with triton-hcu-fix active. The kernel need not change."


def to_findings(
    faults: list[Fault], kernel: str, artifact: str, vendor: str, repaired: bool
) -> list[Finding]:
    """One finding for each rule and line, however often unrolling and inlining have copied it."""
    findings: dict[object, Finding] = {}
    for fault in faults:
        places = users_places(fault.trace)
        file, line = places[0] if places else (None, None)
        remedy = _remedy(fault, vendor, repaired)
        rule = fault.rule
        finding = Finding(
            rule.name,
            rule.level,
            kernel,
            artifact,
            file,
            line,
            fault.problem,
            remedy,
            (*places[1:],),
            fault.draw,
        )
        findings.setdefault((rule.name, file, line), finding)
    return sorted(findings.values(), key=lambda each: (each.level, each.file or "", each.line or 0))

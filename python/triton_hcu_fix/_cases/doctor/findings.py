"""What `doctor` finds. The fields are the keys of its JSON."""

from dataclasses import dataclass, field

#: The verdicts on a rule that do not count against it: it ran right on the executor; it could not be run, and
#: the audit, which sees only some faults, finds none; stock cannot compile its kernel either.
HOLDS, NOT_JUDGED, NOT_TRIED = "holds", "not judged", "not tried"
COMPILE_ERROR, UNAUDITED = "compile-error", "unaudited"


@dataclass
class Report:
    """One reported kernel. A build is the rules that it breaks, "compile-error" or "unaudited"."""

    name: str
    stock: list[str]
    #: As a user's program would compile it, whatever the settings.
    fixed: list[str]
    #: The two builds have different LLVM IR.
    changed: bool
    repairs: list[str]


@dataclass
class Rule:
    """One rule of the contract. A verdict is one of the three above, or says how a case failed."""

    number: int
    rule: str
    stock: str
    fixed: str
    #: Why each case failed once repaired, or was not tried.
    problems: list[str]

    @property
    def is_broken(self) -> bool:
        return self.fixed not in (HOLDS, NOT_JUDGED, NOT_TRIED)


@dataclass
class Findings:
    active: bool = False
    #: What is wrong and what to do about it, a sentence or two each.
    advice: list[str] = field(default_factory=list)
    version: str | None = None
    path: str | None = None
    python: str | None = None
    triton: str | None = None
    triton_path: str | None = None
    #: The distribution that Triton came in, with its version.
    distribution: str | None = None
    host: str | None = None
    vendor: str | None = None
    profile: str | None = None
    device: str | None = None
    target: str | None = None
    environment: dict[str, str] = field(default_factory=dict)
    reports: list[Report] = field(default_factory=list)
    #: Empty if the reports already show that the repair is not active.
    rules: list[Rule] = field(default_factory=list)

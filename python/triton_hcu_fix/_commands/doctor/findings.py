"""What `doctor` finds. The fields are the keys of its JSON."""

from dataclasses import dataclass, field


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

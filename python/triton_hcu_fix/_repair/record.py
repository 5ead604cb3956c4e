"""What the plugin did to one kernel, as it stands in the kernel's metadata under `hcu_fix`."""

from dataclasses import asdict, dataclass, field
from typing import Any

from .. import __version__
from .._support import notify
from . import Repair
from .self_check import NOT_NEEDED, Audit


@dataclass(frozen=True)
class Record:
    #: The profile that was really applied: "off" for a kernel that was skipped or given up.
    profile: str
    repairs: list[str] = field(default_factory=list)
    audit: str = NOT_NEEDED.state
    #: Repeated whenever the kernel is loaded from the cache.
    warnings: list[str] = field(default_factory=list)
    #: Why the profile is not the one that was asked for.
    fallback: str | None = None
    version: str = __version__

    @staticmethod
    def of_repair(kernel: str, repair: Repair, audit: Audit, failures: list[Exception]) -> "Record":
        problems = "; ".join(text.rstrip(".") for text in dict.fromkeys([*repair.warnings, *audit.faults]))
        return Record(
            repair.target.profile,
            list(dict.fromkeys(repair.applied)),
            audit.state,
            [f"kernel {kernel} is not fully repaired: {problems}"] if problems else [],
            notify.summary(failures[0]) if failures else None,
        )

    @staticmethod
    def of_failure(kernel: str, error: Exception) -> "Record":
        cause = notify.summary(error)
        warning = (
            f"kernel {kernel} cannot be repaired, and as stock it may hang or give wrong values: {cause}"
        )
        return Record("off", warnings=[warning], fallback=cause)

    def publish(self, metadata: dict[str, Any], strict: bool, cause: Exception | None = None) -> None:
        metadata["hcu_fix"] = asdict(self)
        for warning in self.warnings:
            notify.complain(warning, strict, cause)

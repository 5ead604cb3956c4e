"""What the plugin did to one kernel, as it stands in the kernel's metadata under `hcu_fix`."""

from typing import Any, NamedTuple

from .. import __version__
from .._support import notify
from .._support.errors import RepairError
from .._support.profiles import OFF
from .passes import Account
from .self_check import NOT_NEEDED, Audit


class Record(NamedTuple):
    #: The profile that was really applied: "off" for a kernel that was skipped or given up.
    profile: str
    account: Account = Account()
    audit: str = NOT_NEEDED.state
    #: Repeated whenever the kernel is loaded from the cache.
    warnings: tuple[str, ...] = ()
    #: Why the profile is not the one that was asked for.
    failures: tuple[Exception, ...] = ()

    @staticmethod
    def of_repair(
        kernel: str, profile: str, account: Account, audit: Audit, failures: list[Exception]
    ) -> "Record":
        problems = "; ".join(text.rstrip(".") for text in dict.fromkeys([*account.warnings, *audit.faults]))
        warnings = (f"kernel {kernel} is not fully repaired: {problems}",) if problems else ()
        return Record(profile, account, audit.state, warnings, tuple(failures))

    @staticmethod
    def of_failure(kernel: str, failures: list[Exception]) -> "Record":
        cause = notify.summary(failures[0])
        warning = (
            f"kernel {kernel} cannot be repaired, and as stock it may hang or give wrong values: {cause}"
        )
        return Record(OFF, warnings=(warning,), failures=tuple(failures))

    def publish(self, metadata: dict[str, Any], strict: bool) -> None:
        cause = next(iter(self.failures), None)
        metadata["hcu_fix"] = {
            "profile": self.profile,
            "repairs": list(self.account.applied),
            "changes": [
                {"pass": each.pass_name, "file": each.file, "line": each.line, "sentence": each.sentence}
                for each in self.account.changes
            ],
            "audit": self.audit,
            "warnings": list(self.warnings),
            "fallback": cause and notify.summary(cause),
            "version": __version__,
        }
        if not all(map(_is_lasting, self.failures)):
            metadata["hcu_fix_provisional"] = True
        for warning in self.warnings:
            notify.complain(warning, strict, cause)


def _is_lasting(failure: Exception) -> bool:
    """Only our own verdict on a module is sure to recur. The rest may be a full disk or a killed tool."""
    return isinstance(failure, RepairError) and failure.__cause__ is None

"""How the repair of one kernel ended. Makes the kernel's record, and tells the user what is not repaired."""

from typing import Any, NamedTuple

from .. import __version__
from .._support import notify, record
from .._support.errors import RepairError
from .._support.profiles import OFF
from .passes import Account
from .self_check import UNAUDITED, Audit

#: The passes' one warning about something that they have mended.
_MENDED = "this loop waits on a plain load"


class Verdict(NamedTuple):
    #: The profile that was really applied.
    profile: str
    account: Account = Account()
    audit: str = UNAUDITED.state
    warnings: tuple[str, ...] = ()
    #: Why the profile is not the one that was asked for.
    failures: tuple[Exception, ...] = ()

    @staticmethod
    def of_repair(
        kernel: str, profile: str, account: Account, audit: Audit, failures: list[Exception]
    ) -> "Verdict":
        advice = [text for text in account.warnings if _MENDED in text]
        problems = [text for text in (*account.warnings, *audit.faults) if text not in advice]
        warnings = tuple(
            f"kernel {kernel} {state}: " + "; ".join(text.rstrip(".") for text in dict.fromkeys(texts))
            for state, texts in (("is not fully repaired", problems), (record.ADVICE, advice))
            if texts
        )
        return Verdict(profile, account, audit.state, warnings, tuple(failures))

    @staticmethod
    def of_failure(kernel: str, failures: list[Exception]) -> "Verdict":
        cause = notify.summary(failures[0])
        warning = (
            f"kernel {kernel} cannot be repaired, and as stock it may hang or give wrong values: {cause}"
        )
        return Verdict(OFF, warnings=(warning,), failures=tuple(failures))

    def plus(self, later: Account) -> "Verdict":
        return self._replace(account=self.account.plus(later))

    def write(self, metadata: dict[str, Any]) -> None:
        fallback = notify.summary(self.failures[0]) if self.failures else None
        repairs, changes, synchronises = self.account.applied, self.account.changes, self.account.synchronises
        metadata[record.KEY] = record.Record(
            self.profile, repairs, changes, self.audit, self.warnings, fallback, __version__, synchronises
        ).to_json()
        if not all(map(_is_lasting, self.failures)):
            metadata["hcu_fix_provisional"] = True

    def publish(self, metadata: dict[str, Any], strict: bool) -> None:
        self.write(metadata)
        for warning in self.warnings:
            notify.complain(warning, strict, next(iter(self.failures), None))


def _is_lasting(failure: Exception) -> bool:
    """Only our own verdict on a module is sure to recur. The rest may be a full disk or a killed tool."""
    return isinstance(failure, RepairError) and failure.__cause__ is None

"""Audits the LLVM IR of a kernel that was a candidate for repair, whether or not a pass changed it."""

from typing import NamedTuple

from .._hosts.adapters import Host
from .._support import extensions, notify, record
from .._support.profiles import PROFILES
from .attempts import Attempt


class Audit(NamedTuple):
    state: str
    faults: tuple[str, ...] = ()


NOT_NEEDED = Audit(record.NOT_NEEDED)
UNAUDITED = Audit(record.UNAUDITED)


def audit(attempt: Attempt, host: Host, strict: bool) -> Audit:
    draft, llir = attempt.draft, attempt.outputs.get("llir")
    if not (draft.original or draft.triage.may_synchronise):
        return NOT_NEEDED
    if failure := extensions.analysis_failure():
        notify.complain(failure, strict)
        return UNAUDITED
    if not isinstance(llir, str):
        return UNAUDITED
    from .._audit import UnreadableIR, audit_ir

    promotes = "promoted_polls" in PROFILES[host.profile].families
    try:
        findings = audit_ir(llir, ttir=draft.ttir, promotes_acquire_polls=promotes, repaired=True)
    except UnreadableIR:
        return UNAUDITED  # From a newer or a vendor's LLVM, and no fault of the kernel.
    except Exception as error:
        return Audit(
            record.FAILED, (f"the self-check has a bug, so please report this: {notify.summary(error)}",)
        )
    faults = tuple(
        f"{each.rule}{f' at {each.file}:{each.line}' if each.file else ''}: {each.message}"
        for each in findings
        if each.level == "error"
    )
    return Audit(record.FAILED if faults else record.PASSED, faults)

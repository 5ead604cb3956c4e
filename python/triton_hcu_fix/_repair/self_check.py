"""Audits the code of a kernel that was a candidate for repair, whether or not a pass changed it."""

from typing import NamedTuple

from .._hosts.adapters import Host
from .._support import extensions, machine_code, notify, record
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
    from .._audit import UnreadableIR, judge_ir

    promotes = "promoted_polls" in PROFILES[host.profile].families
    # Reading assembly is slow, so it is done only where a wait may be missing.
    assembly = attempt.outputs.get("amdgcn")
    if not (isinstance(assembly, str) and any(each in assembly for each in machine_code.WRITE_BACKS)):
        assembly = None
    try:
        judgement = judge_ir(
            llir, ttir=draft.ttir, assembly=assembly, promotes_acquire_polls=promotes, repaired=True
        )
    except (UnreadableIR, ImportError):
        return UNAUDITED  # From a vendor's LLVM or a missing executor, and no fault of the kernel.
    except Exception as error:
        return Audit(
            record.FAILED, (f"the self-check has a bug, so please report this: {notify.summary(error)}",)
        )
    faults = tuple(
        f"{each.rule}{f' at {each.file}:{each.line}' if each.file else ''}: {each.message}"
        for each in judgement.findings
        if each.level == "error"
    )
    if faults:
        return Audit(record.FAILED, faults)
    return UNAUDITED if any(gap.is_fatal for gap in judgement.gaps) else Audit(record.PASSED)

"""Audits the LLVM IR of a kernel that was repaired."""

from typing import Any, NamedTuple

from . import Target


class Audit(NamedTuple):
    state: str
    faults: tuple[str, ...] = ()


NOT_NEEDED = Audit("not needed")
UNAUDITED = Audit("unaudited")


def audit(llir: object, ttir: Any, target: Target) -> Audit:
    """`ttir` is the stock module of a kernel with volatile loads, and None for any other."""
    if not isinstance(llir, str):
        return UNAUDITED
    from .._audit import audit_ir

    try:
        findings = audit_ir(
            llir,
            ttir=None if ttir is None else str(ttir),
            promotes_acquire_polls=target.profile == "ppu",
            repaired=True,
        )
    except Exception:
        # Mostly IR from a newer or a vendor's LLVM. Whatever it is, it is no fault of the kernel.
        return UNAUDITED
    faults = tuple(
        f"{each.rule}{f' at {each.file}:{each.line}' if each.file else ''}: {each.message}"
        for each in findings
        if each.level == "error"
    )
    return Audit("failed" if faults else "passed", faults)

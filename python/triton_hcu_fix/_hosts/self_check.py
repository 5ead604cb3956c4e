"""Audits the LLVM IR of a kernel that was repaired."""

from typing import Any, NamedTuple

from .._repair import Target


class Audit(NamedTuple):
    state: str
    faults: tuple[str, ...] = ()


NOT_NEEDED = Audit("not needed")


def audit(llir: object, ttir: Any, target: Target) -> Audit:
    return Audit("unaudited")

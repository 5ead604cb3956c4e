"""Audits the LLVM IR of a kernel that was repaired."""

from typing import Any

from .._repair import Target


def audit(llir: object, ttir: Any, target: Target) -> tuple[str, list[str]]:
    """The audit's state for the kernel's metadata, and a sentence for each fault that is left."""
    return "unaudited", []

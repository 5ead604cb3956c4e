"""Repairs one kernel's modules as they pass between the host's stages."""

from typing import Any

from .target import PROFILES, Target

__all__ = ["PROFILES", "Repair", "Target"]


class Repair:
    """The repair of one compilation.

    Each method takes a host module and returns the one to go on with: the same object if nothing
    changed. It raises `RepairError` if it cannot, and leaves its argument as it was.
    """

    def __init__(self, target: Target) -> None:
        self.target = target
        #: The names of the passes that changed the kernel, in order.
        self.applied: list[str] = []
        #: What was knowingly left unrepaired, a sentence each.
        self.warnings: list[str] = []

    def before_ttgir(self, module: Any) -> Any:
        """Takes TTIR on its way into the `ttgir` stage. Not for Gluon."""
        return module

    def after_ttgir(self, module: Any) -> Any:
        """Takes what the `ttgir` stage made."""
        return module

    def before_lowering(self, module: Any) -> Any:
        """Takes TTGIR on its way into the next stage, whether it was just made or read from a file."""
        return module

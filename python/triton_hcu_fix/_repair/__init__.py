"""Repairs one kernel's modules as they pass between the host's stages."""

from collections.abc import Sequence
from typing import Any

from .._hosts import bridge
from .._hosts.target import PROFILES, Target
from .._support.errors import RepairError
from . import byte_loads
from .triage import Triage

__all__ = ["PROFILES", "Repair", "Target", "passes_at"]


def passes_at(profile: str, *points: str) -> list[str]:
    """The names of the passes that a profile runs at these points, in order."""
    from .. import _passes

    families = PROFILES[profile].families
    return [row.name for row in _passes.table() if row.point in points and row.family in families]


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
        self._triage: Triage | None = None
        self._before_lowering: tuple[list[str], list[str]] | None = None

    def variant(self, **changes: Any) -> "Repair":
        """Another attempt at the lowering, for a changed target. What was done before it carries over."""
        other = Repair(self.target._replace(**changes))
        other.applied, other.warnings = map(list, self._before_lowering or (self.applied, self.warnings))
        return other

    def before_first_stage(self, module: Any) -> Any:
        """Takes the frontend's output, from Triton or Gluon."""
        return self.run(module, self._at("frontend")) if self._look(module).has_cv_loads() else module

    def before_ttgir(self, module: Any) -> Any:
        """Takes TTIR on its way into the `ttgir` stage. Not for Gluon."""
        triage = self._look(module)
        if triage.has_racing_loads() or triage.may_pipeline_atomics():
            return self.run(module, self._at("before_ttgir"))
        return module

    def after_ttgir(self, module: Any) -> Any:
        """Takes what the `ttgir` stage made. Guards go here, so that the stage's file is plain TTGIR."""
        return self.run(module, self._at("after_ttgir")) if "guard-volatile" in self.applied else module

    def before_lowering(self, module: Any) -> Any:
        """Takes TTGIR on its way into the next stage, whether it was just made or read from a file."""
        self._before_lowering = (list(self.applied), list(self.warnings))
        if not self._look(module).may_need_repair():
            return module
        return self.run(module, self._at("before_lowering"))

    def after_lowering(self, llir: str) -> str:
        """Takes what the `llir` stage made of a module that was repaired."""
        return byte_loads.widen(llir) if self.target.amdgpu else llir

    def _at(self, point: str) -> list[str]:
        return passes_at(self.target.profile, point)

    def _look(self, module: Any) -> Triage:
        # The host's stages change a module in place, so an ordinary kernel is looked at only once.
        if self._triage is None or self._triage.module is not module:
            self._triage = Triage(module)
        return self._triage

    def run(self, module: Any, passes: Sequence[str]) -> Any:
        from .. import _passes

        text = bridge.to_generic_text(module)
        outcome = _passes.run(text, passes, self.target, bridge.barrier_op(module.context))
        if outcome.error:
            raise RepairError(outcome.error)
        repaired = bridge.from_text(outcome.text, module.context) if outcome.applied else module
        self.applied += [name for name in outcome.applied if name not in self.applied]
        self.warnings += outcome.warnings
        return repaired

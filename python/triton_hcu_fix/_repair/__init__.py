"""Repairs one kernel's modules as they pass between the host's stages."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from .._hosts import bridge
from .._hosts.target import PROFILES, Target
from .._support.errors import RepairError
from . import byte_loads
from .triage import Triage

__all__ = ["PROFILES", "TTGIR_PASSES", "TTIR_PASSES", "Repair", "Target"]

#: The passes for TTIR, in every profile. Each has its own place among the host's passes.
TTIR_PASSES = ("pin-cv-loads", "forbid-pipelining", "guard-volatile")

_ORDERING = ("share-racing-loads", "order-atomics")
_ALL = (
    "restore-volatile",
    "broadcast-atomic-results",
    "cast-float-cas",
    "elect-leader",
    *_ORDERING,
    "lower-leader",
    "separate-loop-blocks",
)

#: The passes for TTGIR. `hcu` and `portable` differ in what the passes may emit.
TTGIR_PASSES: dict[str, tuple[str, ...]] = {
    "hcu": _ALL,
    "portable": _ALL,
    "ppu": ("restore-volatile", "keep-atomic-polls", *_ORDERING),
    "off": (),
}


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
        other = Repair(dataclasses.replace(self.target, **changes))
        other.applied, other.warnings = map(list, self._before_lowering or (self.applied, self.warnings))
        return other

    def before_first_stage(self, module: Any) -> Any:
        """Takes the frontend's output, from Triton or Gluon."""
        return self.run(module, ["pin-cv-loads"]) if self._look(module).has_cv_loads() else module

    def before_ttgir(self, module: Any) -> Any:
        """Takes TTIR on its way into the `ttgir` stage. Not for Gluon."""
        triage = self._look(module)
        if triage.has_racing_loads() or triage.may_pipeline_atomics():
            return self.run(module, ["forbid-pipelining", "guard-volatile"])
        return module

    def after_ttgir(self, module: Any) -> Any:
        """Takes what the `ttgir` stage made. Guards go here, so that the stage's file is plain TTGIR."""
        return self.run(module, ["restore-volatile"]) if "guard-volatile" in self.applied else module

    def before_lowering(self, module: Any) -> Any:
        """Takes TTGIR on its way into the next stage, whether it was just made or read from a file."""
        self._before_lowering = (list(self.applied), list(self.warnings))
        if not self._look(module).may_need_repair():
            return module
        return self.run(module, TTGIR_PASSES[self.target.profile])

    def after_lowering(self, llir: str) -> str:
        """Takes what the `llir` stage made of a module that was repaired."""
        return byte_loads.widen(llir) if self.target.amdgpu else llir

    def _look(self, module: Any) -> Triage:
        # The host's stages change a module in place, so an ordinary kernel is looked at only once.
        if self._triage is None or self._triage.module is not module:
            self._triage = Triage(module)
        return self._triage

    def run(self, module: Any, passes: Sequence[str]) -> Any:
        from .. import _passes

        outcome = _passes.run(
            bridge.to_generic_text(module),
            passes,
            amdgpu=self.target.amdgpu,
            buffer_atomics=self.target.buffer_atomics,
            orders_atomics=self.target.orders_atomics,
            lds_is_full=self.target.lds_is_full,
            gfx9_instructions=self.target.profile == "hcu",
            barrier_op=bridge.barrier_op(module.context),
        )
        if outcome.error:
            raise RepairError(outcome.error)
        repaired = bridge.from_text(outcome.text, module.context) if outcome.applied else module
        self.applied += [name for name in outcome.applied if name not in self.applied]
        self.warnings += outcome.warnings
        return repaired

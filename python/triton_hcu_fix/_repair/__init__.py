"""Repairs one kernel's modules as they pass between the host's stages."""

from collections.abc import Sequence
from typing import Any

from .._errors import RepairError
from . import bridge, triage
from .target import PROFILES, Target

__all__ = ["PROFILES", "Repair", "Target"]

_ORDERING = ("share-racing-loads", "order-atomics")
_ALL = (
    "restore-volatile",
    "cast-float-cas",
    "elect-leader",
    *_ORDERING,
    "lower-leader",
    "separate-loop-blocks",
)

#: The passes that each profile runs on TTGIR. `hcu` and `portable` differ in what the passes may emit.
_PIPELINES: dict[str, tuple[str, ...]] = {
    "hcu": _ALL,
    "portable": _ALL,
    "ppu": ("keep-atomic-polls", *_ORDERING),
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
        self.ttgir_passes = _PIPELINES[target.profile]
        self.ttir_passes = ("guard-volatile",) if "restore-volatile" in self.ttgir_passes else ()

    def before_ttgir(self, module: Any) -> Any:
        """Takes TTIR on its way into the `ttgir` stage. Not for Gluon."""
        if self.ttir_passes and triage.look(module).racing_loads:
            return self.run(module, self.ttir_passes)
        return module

    def after_ttgir(self, module: Any) -> Any:
        """Takes what the `ttgir` stage made. Guards go here, so that the stage's file is plain TTGIR."""
        return self.run(module, ["restore-volatile"]) if "guard-volatile" in self.applied else module

    def before_lowering(self, module: Any) -> Any:
        """Takes TTGIR on its way into the next stage, whether it was just made or read from a file."""
        if self.ttgir_passes and triage.look(module).anything:
            return self.run(module, self.ttgir_passes)
        return module

    def run(self, module: Any, passes: Sequence[str]) -> Any:
        from .. import _passes

        outcome = _passes.run(
            bridge.to_generic_text(module),
            passes,
            amdgpu=self.target.amdgpu,
            buffer_atomics=self.target.buffer_atomics,
            orders_atomics=self.target.orders_atomics,
            gfx9_instructions=self.target.profile == "hcu",
            barrier_op=bridge.barrier_op(module.context),
        )
        if outcome.error:
            raise RepairError(outcome.error)
        repaired = bridge.from_text(outcome.text, module.context) if outcome.applied else module
        self.applied += [name for name in outcome.applied if name not in self.applied]
        self.warnings += outcome.warnings
        return repaired

"""A quick look at a host module, so that most kernels are never printed or parsed.

It errs towards "yes": the passes make the exact decision.
"""

from functools import cached_property
from typing import Any

from .._hosts import bridge


class Triage:
    """What one walk over a module shows. The host's passes add none of it, so it holds after them."""

    def __init__(self, module: Any) -> None:
        self.module = module
        ops: list[Any] = []
        module.walk(ops.append)
        names = [op.get_name() for op in ops]
        kinds = set(names)
        loads = [op for op, name in zip(ops, names, strict=True) if name == "tt.load"]
        self._volatile = bridge.has_volatile_load(module, loads)
        self._has_for = "scf.for" in kinds
        self._has_dot = any(kind.startswith("tt.dot") for kind in kinds)
        self.may_synchronise = self._volatile or any(k == "scf.while" or "atomic_" in k for k in kinds)

    @cached_property
    def _text(self) -> str:
        """It shows the attributes that the bindings cannot read."""
        return bridge.text_without_locations(self.module)

    def may_act(self, point: str) -> bool:
        """Whether the passes of a hook point may change the module."""
        if point == "frontend":
            return self.has_cv_loads()
        if point == "before_ttgir":
            return self.has_racing_loads() or self.may_pipeline_atomics()
        return point == "before_lowering" and self.may_need_repair()

    def has_cv_loads(self) -> bool:
        return self.may_synchronise and "= cv" in self._text

    def has_racing_loads(self) -> bool:
        return self._volatile or self.has_cv_loads()

    def may_pipeline_atomics(self) -> bool:
        if not (self.may_synchronise and self._has_for):
            return False
        return self._has_dot or "tt.num_stages" in self._text

    def may_need_repair(self) -> bool:
        return self.may_synchronise or (self._has_for and _has_summed_lower_bound(self.module))


def _has_summed_lower_bound(module: Any) -> bool:
    """Only such a `for` loop can be broken by block merging."""
    sums: set[int] = set()
    bounds: set[int] = set()

    def visit(op: Any) -> None:
        name = op.get_name()
        if name == "arith.addi":
            sums.add(op.get_result(0).id())
        elif name == "scf.for":
            bounds.add(op.get_operand(0).id())

    module.walk(visit)
    return not sums.isdisjoint(bounds)

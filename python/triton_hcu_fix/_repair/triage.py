"""A quick look at a host module, so that most kernels are never printed or parsed.

It errs towards "yes": the passes make the exact decision.
"""

from typing import Any

from .._hosts import bridge, printing


class Triage:
    """What one walk over a module shows. The host's passes add none of it, so it holds after them."""

    def __init__(self, module: Any) -> None:
        self.module = module
        ops: list[Any] = []
        module.walk(ops.append)
        names = [op.get_name() for op in ops]
        kinds = set(names)
        loads = [op for op, name in zip(ops, names, strict=True) if name == "tt.load"]
        self._has_for = "scf.for" in kinds
        #: The `ttir` stage makes atomics of these, and gives them an order that the user did not ask for.
        self.reduces_by_descriptor = "tt.descriptor_reduce" in kinds
        #: A `.cv` load of several elements counts only beside one of the others.
        self.may_synchronise = (
            self.reduces_by_descriptor
            or any(kind == "scf.while" or "atomic_" in kind for kind in kinds)
            or bridge.has_volatile_load(module, loads)
            or (
                any(map(bridge.gives_one_element, loads))
                and "= cv" in printing.text_without_locations(module)
            )
        )

    def may_act(self, point: str) -> bool:
        """Whether the passes of a hook point that comes before a stage may change the module."""
        if point == "before_lowering" and not self.may_synchronise:
            return self._has_for and _has_summed_lower_bound(self.module)
        return self.may_synchronise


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

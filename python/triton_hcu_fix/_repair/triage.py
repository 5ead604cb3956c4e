"""A quick look at a host module, so that most kernels are never printed or parsed.

It errs towards "yes": the passes make the exact decision.
"""

from dataclasses import dataclass
from typing import Any


@dataclass
class Sighting:
    #: A load that is volatile, or may be `.cv`, in a kernel that may synchronise.
    racing_loads: bool = False
    #: An atomic, such a load, or a loop that block merging might break.
    anything: bool = False


def look(module: Any) -> Sighting:
    names: set[str] = set()
    sums: set[int] = set()
    lower_bounds: set[int] = set()
    volatile = False

    def visit(op: Any) -> None:
        nonlocal volatile
        name = op.get_name()
        names.add(name)
        if name == "arith.addi":
            sums.add(op.get_result(0).id())
        elif name == "scf.for":
            lower_bounds.add(op.get_operand(0).id())
        elif name == "tt.load" and op.get_bool_attr("isVolatile"):
            volatile = True

    module.walk(visit)
    may_synchronise = volatile or "scf.while" in names or any("atomic_" in name for name in names)
    # The bindings cannot read a cache modifier, but the text shows it.
    loads = any(name.endswith((".load", ".buffer_load")) for name in names)
    racing = volatile or (may_synchronise and loads and "= cv" in module.str_nodebug())
    return Sighting(racing, may_synchronise or not sums.isdisjoint(lower_bounds))

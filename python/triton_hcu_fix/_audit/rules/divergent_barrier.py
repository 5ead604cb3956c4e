"""A barrier that only some lanes of a wave reach. The analysis is in Barriers.cpp."""

from collections.abc import Iterator
from functools import partial

from ..._analysis import Kind
from ..finding import Rule
from ..places import users_places
from ..readers.llvm_ir import Function
from .detector import Detector, Fault, IRKernel, blocks_of


def _exits_of_hand_over_loops(function: Function) -> set[int]:
    """The shape of a merged loop whose second entry LLVM has folded away."""
    exits = set()
    for loop in function.loops:
        if any(effect.kind is Kind.SHARED_LOAD for effect in function.effects_in(loop)):
            blocks = set(loop.blocks)
            exits |= {block for block in blocks if not blocks.issuperset(function.blocks[block].successors)}
    return exits


def _in_ir(kernel: IRKernel) -> Iterator[Fault]:
    for function in kernel.functions:
        links = function.facts.divergent_barriers
        merged = _exits_of_hand_over_loops(function) if links else set()
        for each in links:
            block, barrier = function.blocks[each.block], function.effects[each.effect]
            places = users_places(kernel.module.trace(block.trace))
            where = f" on line {places[0][1]}" if places else ""
            edges = [(each.block, target) for target in block.successors]
            yield Fault(
                function.trace(barrier.trace, block.trace),
                f"A branch on the thread id{where} lets only some lanes of a wave reach this barrier. "
                "The workgroup can hang, or pass the barrier too early.",
                "move the barrier, or the operation that needs it, out from under the branch",
                by_compiler=each.block in merged,
                draw=partial(function.graph, [each.block, barrier.block], edges),
                lies_in=blocks_of(function, [each.block]),
            )


RULE = Rule(
    "divergent-barrier",
    "error",
    "A barrier stands under a branch on the thread id",
    """
```python
thread = tl.inline_asm_elementwise("mov.u32 $0, %tid.x;", "=r", [], tl.int32, True, 1)
if thread < 7:
    tl.debug_barrier()  # reported
```

Only some lanes of a wave reach the barrier. The workgroup hangs, or passes the barrier too early.
Reductions and changes of layout have barriers of their own.

Move the barrier, or the operation that needs it, out from under the branch. If the compiler made the
branch, the plugin fixes it, and the message says so.

The rule leaves out branches that whole waves take together, branches on a reduction's result, and the
barrier of a failed `tl.device_assert`.
""",
)
DETECTOR = Detector(RULE, ("amd", "metax"), _in_ir)

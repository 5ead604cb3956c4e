"""A barrier that only some lanes of a wave reach. The analysis is in Barriers.cpp."""

from collections.abc import Iterator
from functools import partial

from ..._analysis import Kind
from ..finding import Rule
from ..places import users_places
from ..readers.llvm_ir import Function
from .detector import Detector, Fault, IRKernel, blocks_of


def _leaves_hand_over_loop(function: Function, branch: int) -> bool:
    """The shape of a merged loop whose second entry LLVM has folded away."""
    return any(
        branch in loop.blocks
        and not set(function.blocks[branch].successors).issubset(loop.blocks)
        and any(effect.kind is Kind.SHARED_LOAD for effect in function.effects_in(loop))
        for loop in function.loops
    )


def _in_ir(kernel: IRKernel) -> Iterator[Fault]:
    for function in kernel.functions:
        for each in function.facts.divergent_barriers:
            block, barrier = function.blocks[each.branch], function.effects[each.barrier]
            places = users_places(kernel.module.trace(block.trace))
            where = f" on line {places[0][1]}" if places else ""
            edges = [(each.branch, target) for target in block.successors]
            yield Fault(
                function.trace(barrier.trace, block.trace),
                f"A branch on the thread id{where} lets only some lanes of a wave reach this barrier. "
                "The workgroup can hang, or pass the barrier too early.",
                "move the barrier, or the operation that needs it, out from under the branch",
                by_compiler=_leaves_hand_over_loop(function, each.branch),
                draw=partial(function.graph, [each.branch, barrier.block], edges),
                lies_in=blocks_of(function, [each.branch]),
            )


DETECTOR = Detector(
    Rule("divergent-barrier", "error", "A barrier stands under a branch on the thread id"),
    ("amd", "metax"),
    _in_ir,
)

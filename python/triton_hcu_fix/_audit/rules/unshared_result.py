"""The result of an atomic on a small tensor, used by threads that never get it. See OneThread.cpp."""

from collections.abc import Iterator
from functools import partial

from ..finding import Rule
from ..places import Trace, place_of
from ..readers.llvm_ir import Function
from .detector import Detector, Fault, IRKernel, blocks_of


def _suspects(kernel: IRKernel) -> Iterator[tuple[Function, Trace, list[int], list[int]]]:
    """(a function, the place of the atomic if it is one, the blocks to draw, the blocks that it explains)."""
    for function in kernel.functions:
        for link in function.facts.missing_results:
            atomic = function.effects[link.effect]
            yield function, kernel.module.trace(atomic.trace), [atomic.block, link.block], []
        # LLVM may choose the missing value so that a wait on it never ends. All that is left of the
        # atomic is then the line of the branch into that loop.
        for loop in function.loops:
            if loop.is_endless and not loop.steering:
                yield function, kernel.module.trace(loop.trace), loop.blocks, loop.blocks


def _in_ir(kernel: IRKernel) -> Iterator[Fault]:
    if not kernel.source or not (suspects := list(_suspects(kernel))):
        return
    # In a larger tensor it is the user's own mask that leaves a thread out.
    small = {each.place for each in kernel.source.atomics if 0 < (each.elements or 0) < kernel.module.threads}
    for function, trace, blocks, explained in suspects:
        if place_of(trace) in small and (trace or not explained):
            yield Fault(
                trace,
                "Several threads hold each element of this small tensor, and only the one that runs the "
                "atomic gets its result. The others go on with a wrong value, and can hang or store it.",
                "use a scalar atomic, or a tensor with an element for each thread",
                draw=partial(function.graph, blocks),
                explains=blocks_of(function, explained),
            )


DETECTOR = Detector(
    Rule("unshared-result", "error", "An atomic's result reaches only one of the threads that hold it"),
    ("amd", "metax"),
    _in_ir,
)

"""What the rules on loops that wait have in common."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ..._analysis import Loop
from ..places import Trace
from ..readers import ttir
from ..readers.llvm_ir import Function
from .detector import Fault, IRKernel, blocks_of

WAIT_PROPERLY = "wait on `tl.load(pointer, volatile=True)` or on an atomic"


class Stuck(NamedTuple):
    """A loop in LLVM IR that never ends, or that only a plain load can end."""

    function: Function
    loop: Loop
    on_plain_loads: bool
    #: The same loop in the source, if that is known.
    written: ttir.Loop | None

    @property
    def trace(self) -> Trace:
        return at_while(self.function.trace(self.loop.trace), self.written)

    def place(self, fault: Fault) -> Fault:
        draw = partial(self.function.graph, self.loop.blocks)
        return fault._replace(draw=draw, lies_in=blocks_of(self.function, self.loop.entries))


def stuck_loops(kernel: IRKernel) -> Iterator[Stuck]:
    for function in kernel.functions:
        for loop in (loop for loop in function.loops if not loop.makes_progress):
            reads = loop.steering
            on_plain_loads = bool(reads) and not any(read.is_fresh for read in reads)
            if on_plain_loads or loop.is_endless:
                written = kernel.source.loop_at(kernel.module.trace(loop.trace)) if kernel.source else None
                yield Stuck(function, loop, on_plain_loads, written)


def asks_for_fresh(loads: list[ttir.Load]) -> bool:
    return any(load.is_volatile or load.is_coherent for load in loads)


def at_while(trace: Trace, loop: ttir.Loop | None) -> Trace:
    return loop.trace[:1] + trace[1:] if loop and loop.trace else trace

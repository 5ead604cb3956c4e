"""Parses LLVM IR and runs LLVM's cycle and uniformity analyses on it.

Blocks, effects and functions go by their index in the lists below. Each access to a list builds
it anew: keep it. A `trace` is an argument for `Summary.trace`, and 0 where the IR has no line.
"""

import enum
from typing import final

@final
class Kind(enum.Enum):
    BARRIER = 0
    LANE_EXCHANGE = 1
    SHARED_LOAD = 2
    SHARED_STORE = 3
    LOAD = 4
    STORE = 5
    ATOMIC = 6
    FENCE = 7
    CALL = 8

@final
class Effect:
    """An instruction that synchronises, or touches memory that threads share.

    LOAD, STORE and ATOMIC are on global memory. A FENCE reaches beyond the workgroup.
    A CALL is to a function of the same module.
    """

    kind: Kind
    block: int
    trace: int
    is_fresh: bool
    """Volatile or atomic: it reads memory each time it runs."""
    acquires: bool
    releases: bool
    is_swap: bool
    """An exchange or a compare-and-swap."""
    is_used: bool
    in_other_waves: bool
    """A wave other than the first may run it. Always true in a module that has no release."""
    halves: int
    """How many f16 or bf16 values it returns."""
    base: int
    """The parameter that its address is an offset from, or -1 if that is not known."""
    callee: int

@final
class Block:
    successors: list[int]
    trace: int
    """Of the branch that ends it."""
    is_divergent: bool
    """That branch depends on the thread id, and not only on the wave's index."""

@final
class Loop:
    """A cycle of the control flow graph. It is irreducible if it has several entries."""

    blocks: list[int]
    entries: list[int]
    steering: list[Effect]
    """The reads of global memory that decide when it ends. For an endless loop they precede it."""
    trace: int
    """Of its exit test."""
    gateway: int
    """The last block that every way into it passes."""
    is_endless: bool
    """It has no exit, or nothing that its exits test changes from one trip to the next."""
    makes_progress: bool
    """Its exit depends on something like a counter, so it does not merely wait."""

@final
class Link:
    """An effect, and the block that makes it a fault."""

    effect: int
    block: int

@final
class Function:
    name: str
    trace: int
    is_kernel: bool
    has_barrier: bool
    """In it or in a function that it calls."""
    acquires: bool
    releases: bool
    blocks: list[Block]
    """The first is the entry."""
    effects: list[Effect]
    """In the order of the text."""
    global_effects: list[Effect]
    """The same, without the many that exchange data between lanes or through shared memory."""
    loops: list[Loop]
    """Outer before inner. Those on the way to a trap are left out."""
    divergent_barriers: list[Link]
    """A barrier or a call that leads to one, and the branch that sends only some lanes of a wave there."""
    scalar_loads: list[Link]
    """A load that AMD's code generator will make scalar, and an acquire before it."""
    missing_results: list[Link]
    """An atomic that some thread leaves out by its id alone, and where that thread uses the result."""

@final
class Summary:
    functions: list[Function]
    """Those that have a body."""
    threads: int
    """In a workgroup. Two waves' worth if the kernel does not say."""

    def trace(self, index: int, /) -> tuple[tuple[str, int, int], ...]:
        """(file, line, column), then the same for each call that it was inlined at."""

def summarize(text: bytes, wave_size: int) -> Summary:
    """Raises ValueError, with the cause, for a text that LLVM cannot read. Releases the GIL."""

"""Compares the loads of compiled code with those that the TTIR asks for."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..._analysis import Kind
from ..finding import Rule
from ..places import Trace
from ..readers.ttir import Load, Source
from .detector import AssemblyKernel, Detector, Fault, IRKernel


class Read(NamedTuple):
    """A read of global memory in compiled code."""

    trace: Trace
    is_fresh: bool


def _same_place(one: Trace, other: Trace) -> bool:
    """Compares calls only where both sides have as many: some compilers keep fewer."""
    if not one or not other or one[0][1:] != other[0][1:]:
        return False
    return len(one) != len(other) or [place[1:] for place in one] == [place[1:] for place in other]


def _is_lost(load: Load, loads: list[Load], reads: list[Read], is_alive: Callable[[Load], bool]) -> bool:
    here = [read for read in reads if _same_place(read.trace, load.trace)]
    if here:
        kinds = {read.is_fresh for read in here}
        if len(kinds) == 1:
            return False in kinds
        # One line can make both kinds, as in `volatile=(i == 0)` under `tl.static_range`.
        return not any(not other.is_volatile and _same_place(other.trace, load.trace) for other in loads)

    # No load has this line. LLVM drops the line of a load that it hoists, which it does to no volatile
    # one, and of two that it merges, which leaves them volatile. MLIR keeps one line of the two.
    unplaced = {read.is_fresh for read in reads if not read.trace}
    if unplaced:
        return True not in unplaced
    twins = [other.trace for other in loads if other.is_volatile and other.operands == load.operands]
    if any(read.is_fresh and _same_place(read.trace, twin) for read in reads for twin in twins):
        return False
    return is_alive(load)


def _lost_volatiles(
    source: Source, reads: list[Read], branches: Callable[[], list[Trace]], repaired: bool
) -> Iterator[Fault]:
    """`branches` gives the places of the compiled code's branches, to tell which loops are alive."""
    wanted = [load for load in source.loads if load.is_volatile]
    fresh = sum(read.is_fresh for read in reads)

    def is_alive(load: Load) -> bool:
        """A load that is gone was deleted as unused, unless it stood in dead code."""
        loop = next((loop for loop in source.loops if loop.holds(load)), None)
        live = {trace[0][1:] for trace in branches() if trace}
        # A wait goes with its load, if the compiler is one that keeps no volatile at all.
        return load.always_runs or bool(loop and (loop.places & live or not (fresh or repaired)))

    if any(load.trace for load in wanted) and (any(read.trace for read in reads) or any(branches())):
        reads = list(set(reads))
        lost = [load for load in wanted if _is_lost(load, source.loads, reads, is_alive)]
    else:
        # With no lines to go by, only a count can tell. Each address needs an instruction of its own.
        addresses = list({load.operands: load for load in wanted}.values())
        lost = [load for load in addresses[fresh:] if is_alive(load) or (len(reads) > fresh and not repaired)]
    for load in lost:
        yield Fault(
            load.trace,
            "This volatile load was compiled as a plain one. It may be read once, early, from a stale "
            "cache or not at all, so a wait on it can hang or be skipped.",
            "read the value with `tl.atomic_add(pointer, 0)`, outside any pipelined loop",
        )


def _in_ir(kernel: IRKernel) -> Iterator[Fault]:
    if not kernel.source or not kernel.source.has_volatile:
        return
    functions, trace = kernel.module.functions, kernel.module.trace
    loads = [each for function in functions for each in function.global_effects if each.kind is Kind.LOAD]
    reads = [Read(trace(each.trace), each.is_fresh) for each in loads]
    branches = [trace(block.trace) for function in functions for block in function.blocks]
    yield from _lost_volatiles(kernel.source, reads, lambda: branches, kernel.repaired)


def _in_assembly(kernel: AssemblyKernel) -> Iterator[Fault]:
    if not kernel.source or not kernel.source.has_volatile:
        return
    instructions = kernel.program.instructions
    loads = [each for each in instructions if each.kind is Kind.LOAD]
    fresh = [Read(each.trace, True) for each in loads if each.bypasses_cache]
    # An instruction with no line inherits the last one's, so a plain load proves less here than in IR.
    covered = {(), *(read.trace for read in fresh)}
    plain = [Read(each.trace, False) for each in loads if each.trace not in covered]
    branches = [each.trace for each in instructions]
    yield from _lost_volatiles(kernel.source, fresh + plain, lambda: branches, kernel.repaired)


DETECTOR = Detector(
    Rule("lost-volatile", "error", "A volatile load was compiled as a plain one"),
    ("amd", "metax"),
    _in_ir,
    _in_assembly,
)

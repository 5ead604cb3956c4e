"""The rule `lost-volatile`: compares the loads of compiled code with those that the TTIR asks for."""

from collections.abc import Iterator
from typing import NamedTuple

from .finding import LOST_VOLATILE, Fault, Trace
from .ttir import Load, Source


class Read(NamedTuple):
    """A read of global memory in compiled code."""

    trace: Trace
    is_fresh: bool


def _same_place(one: Trace, other: Trace) -> bool:
    """Compares calls only where both sides have as many: some compilers keep fewer."""
    depth = len(one) if len(one) == len(other) else 1
    return bool(one) and [place[1:] for place in one[:depth]] == [place[1:] for place in other[:depth]]


def _is_lost(load: Load, loads: list[Load], reads: list[Read], live: set[tuple[int, int]]) -> bool:
    here = [read for read in reads if _same_place(read.trace, load.trace)]
    if here:
        # One line can make both kinds, as in `volatile=(i == 0)` under `tl.static_range`.
        mixed = any(not other.is_volatile and _same_place(other.trace, load.trace) for other in loads)
        return not (any if mixed else all)(read.is_fresh for read in here)

    # The load has no line any more. LLVM drops that of a load that it hoists, which it does to no
    # volatile one, and of two that it merges, which leaves them volatile. Or the code was dead.
    if any(not read.trace and read.is_fresh for read in reads):
        return False
    twins = [other.trace for other in loads if other.is_volatile and other.operands == load.operands]
    hoisted = any(not read.trace for read in reads)
    if not hoisted and any(
        read.is_fresh and _same_place(read.trace, twin) for read in reads for twin in twins
    ):
        return False
    return hoisted or load.always_runs or any(places & live for places in load.loops[:1])


def lost_volatiles(source: Source, reads: list[Read], branches: list[Trace]) -> Iterator[Fault]:
    """`branches` holds the places of the compiled code's branches, to tell which loops are alive."""
    wanted = [load for load in source.loads if load.is_volatile]
    reads = list(set(reads)) if any(read.trace for read in reads) else reads
    if any(load.trace for load in wanted) and (any(branches) or any(read.trace for read in reads)):
        live = {trace[0][1:] for trace in branches if trace}
        lost = [load for load in wanted if _is_lost(load, source.loads, reads, live)]
    else:
        # With no lines to go by, only a count can tell. Each load becomes at least one instruction.
        lost = wanted[sum(read.is_fresh for read in reads) :]
    for load in lost:
        yield Fault(
            LOST_VOLATILE,
            load.trace,
            "This volatile load was compiled as a plain one. It may be read once, early or from a stale "
            "cache, so a wait on it can hang.",
            "read the value with `tl.atomic_add(pointer, 0)`, outside any pipelined loop",
        )

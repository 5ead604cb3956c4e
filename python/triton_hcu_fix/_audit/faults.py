"""The faults of loops, put into words: LLVM IR, assembly and TTIR can each show some."""

from collections.abc import Iterator

from .._analysis import Kind
from .finding import ENDLESS_LOOP, IRREDUCIBLE_LOOP, PLAIN_LOAD_WAIT, Fault, Trace
from .ttir import Load, Loop, Source

_WAIT_PROPERLY = "wait on `tl.load(pointer, volatile=True)` or on an atomic"


def what_lanes_share(kinds: set[Kind]) -> str | None:
    """What, among the effects of a loop, needs all the lanes of a wave at once."""
    if {Kind.SHARED_STORE, Kind.SHARED_LOAD} <= kinds:
        return "a hand-over through shared memory"
    if Kind.BARRIER in kinds:
        return "a barrier"
    return "an exchange between lanes" if Kind.LANE_EXCHANGE in kinds else None


def irreducible_loop(trace: Trace, shared: str) -> Fault:
    return Fault(
        IRREDUCIBLE_LOOP,
        trace,
        f"This loop was compiled with two entries, chosen by thread id, around {shared}. "
        "Some lanes go round while those they depend on are switched off: it can hang or give wrong values.",
        "do not end the loop's body with the same atomic, reduction or masked load that precedes the loop",
    )


def _asks_for_fresh(loads: list[Load]) -> bool:
    return any(load.is_volatile or load.is_coherent for load in loads)


def _at_while(trace: Trace, loop: Loop | None) -> Trace:
    return loop.trace[:1] + trace[1:] if loop and loop.trace else trace


def endless_loop(trace: Trace, loop: Loop | None, follows_load: bool) -> Fault:
    """`loop` is the same loop in the source, if that is known."""
    trace, loads = _at_while(trace, loop), loop.loads if loop else None
    if loads or (loads is None and follows_load):
        return Fault(
            ENDLESS_LOOP,
            trace,
            "This loop can never exit: the load that it waits on was moved out of it, and is read once. "
            "A program that has to wait will hang.",
            _WAIT_PROPERLY,
            _asks_for_fresh(loads) if loads else None,
        )
    return Fault(
        ENDLESS_LOOP,
        trace,
        "This loop can never exit: nothing in it changes its condition. A program that enters it will hang.",
        "update the condition inside the loop",
        by_compiler=False,
    )


def plain_load_wait(trace: Trace, loop: Loop | None, vendor: str) -> Iterator[Fault]:
    trace, loads = _at_while(trace, loop), loop.loads if loop else None
    # A load that the source made volatile is the business of `lost-volatile`.
    if loads is None or (loads and not any(load.is_volatile for load in loads)):
        yield Fault(
            PLAIN_LOAD_WAIT,
            trace,
            "This loop waits on a plain load, which may be read once or from a stale cache. "
            "It can hang although the value has changed.",
            _WAIT_PROPERLY,
            # Only AMD's lowering can have dropped a volatile.
            _asks_for_fresh(loads) if loads else None if vendor == "amd" else False,
        )


def deleted_waits(original: Source, optimised: Source) -> Iterator[Fault]:
    """A loop that only reads has no effect, as MLIR sees it, so the first pass deletes it."""
    for loop in original.loops:
        if loop.only_waits and not any(
            kept.places & loop.places or not kept.places for kept in optimised.loops
        ):
            yield Fault(
                PLAIN_LOAD_WAIT,
                loop.trace,
                "This loop waits on a plain load and does nothing else, so the compiler deleted it. "
                "The kernel goes on without waiting.",
                _WAIT_PROPERLY,
                by_compiler=False,
            )

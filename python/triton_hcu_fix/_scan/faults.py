"""Judges what a walk met. A rule that `check` has too keeps its name here, as a warning."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from .._audit import Finding, Rule
from .events import Access, Events, Loop, Places
from .values import Element, Origin, closure

_CURED = "The plugin cures this: compile with triton-hcu-fix active. The kernel need not change."
_ORDERS_ONE = (
    "The kernel synchronises through this atomic, which orders only the thread that runs it. "
    "Other warps can run ahead of it or fall behind, and read old data."
)
_SIGNALS = (
    "This atomic follows a write, so it is a release. It orders only the thread that runs it, and a barrier "
    "may not wait for other warps' writes, so a program that sees the release can read old data."
)
#: The name, the summary, and what the rule lists, for docs/rules.md.
_DEFINITIONS = (
    (
        "irreducible-loop",
        "A loop ends as the code before it does, so the compiler may give it two entries",
        "A loop in which threads exchange data, and whose body ends as the code before it does: with an "
        "atomic, a reduction, a scan, a masked load or a store, then the same arithmetic. A `for` loop "
        "counts only if its start is a sum.",
    ),
    (
        "lost-volatile",
        "A volatile or `.cv` load may be compiled as a plain one",
        "A volatile load, or a `.cv` load in a kernel that synchronises, even when that load is its only "
        "synchronisation.",
    ),
    (
        "acquire-poll",
        "A poll is promoted to an acquire load on PPU",
        'A scalar `atomic_add` of zero with `sem="acquire"` in a `while` loop.',
    ),
    (
        "uncovered-release",
        "A release does not cover the other warps",
        "A scalar release after a write of a tensor, with no barrier between them. The default `sem` counts, "
        "even in a kernel that only produces.",
    ),
    (
        "one-thread-order",
        "An atomic that synchronises orders only the thread that runs it",
        "Any atomic that no other rule lists, if it makes a kernel synchronise or is a scalar release after "
        "a store. Stock orders only the thread that runs it, so other warps can read stale data. The plugin "
        "fixes it.",
    ),
    (
        "unshared-result",
        "A tensor atomic may not serve every thread that holds an element",
        "A tensor compare-and-swap, or a tensor atomic whose result is used.",
    ),
    (
        "masked-pair",
        "A packed 16-bit atomic uses one mask bit for two elements",
        "A masked `atomic_add` on neighbouring addresses, unless the source shows that the value or the "
        "tensor is of integers, f32 or f64.",
    ),
    (
        "unsigned-extreme",
        "A signed maximum or minimum may be taken as unsigned",
        "A tensor `atomic_max` or `atomic_min` whose addresses may collide and whose result is unused. On"
        " gfx942 and HCU, stock then compares signed integers as unsigned. The plugin fixes it.",
    ),
    (
        "uncompilable-atomic",
        "A tensor atomic may not compile",
        "A tensor exchange or compare-and-swap. Stock fails to compile some of these, such as one on "
        "floats. The plugin fixes it.",
    ),
    (
        "plain-load-wait",
        "A loop waits on a plain load",
        "A `while` loop that only a plain load can end, or that only polls with one and counts its trips.",
    ),
    (
        "generated-kernel",
        "A kernel that is written at run time synchronises",
        "A string that holds code which synchronises, listed under the function that holds the string. "
        "`scan` cannot tell what the finished kernel does: run `check` on it.",
    ),
)
RULES = {name: Rule(name, "warning", summary, details) for name, summary, details in _DEFINITIONS}


class Fault(NamedTuple):
    rule: str
    places: Places
    problem: str
    remedy: str = _CURED

    def finding(self, kernel: str, artifact: str) -> Finding:
        (file, line), *callers = self.places
        return Finding(
            self.rule, "warning", kernel, artifact, file, line, self.problem, self.remedy, (*callers,)
        )


def _may_share_buffer(one: Access, other: Access) -> bool:
    """Nothing tells a buffer from an offset, so one address must come from all that the other does."""
    first, second = (each.arguments["pointer"].origins for each in (one, other))
    return first <= second or second <= first


def _is_written(load: Access, accesses: list[Access]) -> bool:
    writes = (each for each in accesses if each.is_atomic or (each.name == "store" and not load.is_tensor))
    return any(_may_share_buffer(load, each) for each in writes)


def _synchronises(access: Access, needed: set[Origin], accesses: list[Access]) -> bool:
    """The passes' definition, from Analysis/Synchronisation.h."""
    if not access.is_atomic:
        watches = access.is_coherent and (access.in_while or _is_written(access, accesses))
        return access.is_volatile or watches
    sem = access.arguments["sem"]
    unlocks = access.name == "xchg" and not access.is_tensor and not sem.is_always("relaxed")
    return access.name in ("cas", "poll") or unlocks or sem.may_be("acquire", "release") or access in needed


def _signals(events: Events) -> set[Access]:
    """The scalar atomics that release earlier writes, even in a kernel that only produces.

    Each follows a store, or a tensor atomic and then a barrier. See Analysis/Flags.h.
    """
    accesses = events.accesses
    stores = [at for at, each in enumerate(accesses) if each.name == "store"]
    tallies = [at for at, each in enumerate(accesses) if each.is_atomic and each.is_tensor]
    barriers = [at for at in events.barriers if tallies and at > tallies[0]]
    following = accesses[min(stores + barriers, default=len(accesses)) :]
    for loop in events.loops:
        if any(each.name == "store" for each in loop.accesses):
            following += loop.accesses
    return {each for each in following if each.is_atomic and not each.is_tensor and _releases_a_write(each)}


def _releases_a_write(atomic: Access) -> bool:
    adds_nothing = atomic.name in ("add", "or") and atomic.arguments["val"].is_always(0)
    only_reads = adds_nothing or atomic.name == "read"
    return not only_reads and atomic.arguments["sem"].may_be(None, "release", "acq_rel")


def _may_be_halves(access: Access, accesses: list[Access]) -> bool:
    """Whether an atomic may be on f16 or bf16. One whose result goes into an address is not."""
    pointer, value = access.arguments["pointer"], access.arguments["val"]
    if value.element is not Element.UNKNOWN or pointer.pointee is not Element.UNKNOWN:
        return False
    return not any(access in each.arguments["pointer"].origins for each in accesses)


def _of_tensor_atomic(access: Access, is_needed: bool, accesses: list[Access]) -> Iterator[tuple[str, str]]:
    pointer, value = access.arguments["pointer"], access.arguments["val"]
    if (
        access.name == "add"
        and access.is_masked
        and access.arguments["mask"].rank
        and pointer.counts_up
        and _may_be_halves(access, accesses)
    ):
        yield (
            "masked-pair",
            "If this adds f16 or bf16, two elements at a time go under the mask of the first. Where the "
            "mask parts them, it writes one element too many or too few.",
        )
    is_gathered = any(isinstance(each, Access) and each.is_tensor for each in closure(pointer.origins))
    may_collide = (is_gathered or not pointer.counts_up) and not is_needed
    if access.name in ("max", "min") and may_collide and value.element is not Element.WIDE_FLOAT:
        yield (
            "unsigned-extreme",
            "On gfx942, lanes with one address first combine their values as if they were unsigned. If these "
            "are integers of both signs, the wrong one wins.",
        )
    if access.name == "xchg":
        yield "uncompilable-atomic", "An exchange on a tensor may not compile for gfx942 and its relatives."
    if access.name == "cas":
        yield "uncompilable-atomic", "A CAS on floats, or on several elements a thread, may not compile."
        yield (
            "unshared-result",
            "If several threads hold an element of this tensor, each of them runs the CAS.",
        )
    elif is_needed:
        yield (
            "unshared-result",
            "If this tensor is smaller than the workgroup, only one of the threads that hold an element may "
            "get its result. The others go on with a wrong value.",
        )


def _of_order(access: Access) -> Iterator[tuple[str, str]]:
    """For an access of a kernel that synchronises, or the release of one that only produces."""
    sem = access.arguments["sem"]
    if access.is_volatile or access.is_coherent:
        yield (
            "lost-volatile",
            f"This {'volatile' if access.is_volatile else '`.cv`'} load may be read once, early or not at "
            "all, and waves may see different values. A wait on it can hang or be skipped.",
        )
    if not access.is_atomic:
        return
    polls = access.name == "add" and access.in_while and access.arguments["val"].is_sometimes(0)
    if polls and not access.is_tensor and sem.may_be("acquire"):
        yield (
            "acquire-poll",
            "PPU compiles this poll to an acquire load, which may never see another program's update. "
            "The loop can hang.",
        )
    if access.open_write and not access.is_tensor and sem.may_be(None, "release", "acq_rel"):
        yield (
            "uncovered-release",
            "This release orders only the thread that runs it. Other warps may still be writing on line "
            f"{access.open_write}, so a program that sees the release can read old data.",
        )


def _may_merge(loop: Loop, needed: set[Origin]) -> bool:
    """MLIR merges blocks that are alike, from the loop's header back to a branch on the thread.

    Code before the loop may have operations that the latch lacks, since those may be moved or folded away.
    """
    hands_over = any(each.is_atomic and each in needed for each in loop.accesses)
    return (loop.exchanges or hands_over) and any(
        before.kind == latch.kind and Counter(latch.arithmetic) <= Counter(before.arithmetic)
        for before in loop.before
        for latch in loop.latch
    )


def _plain_polls(loop: Loop, test: Iterable[Origin]) -> set[Access]:
    """The loads behind a test that only another program's write can change, if none asks for fresh data."""
    steering = closure(test)
    reads = {each for each in loop.accesses if each in steering}
    is_fresh = any(each.is_atomic or each.is_volatile or each.is_coherent for each in reads)
    makes_progress = any(each in closure(each.inputs) for each in steering & loop.carried)
    read = closure(origin for each in reads for origin in each.inputs)
    is_written = any(not read.isdisjoint(each.inputs) for each in loop.accesses if each.name != "load")
    return set() if is_fresh or makes_progress or is_written else reads


def _waits_on_plain_load(loop: Loop) -> bool:
    """Only a plain load can end it, or it does nothing but poll with one and count its trips."""
    polls = {poll for test in loop.tests for poll in _plain_polls(loop, test)}
    return bool(polls) and (polls == {*loop.accesses} or bool(_plain_polls(loop, chain(*loop.tests))))


def _of_loop(loop: Loop, needed: set[Origin]) -> Iterator[Fault]:
    if _may_merge(loop, needed):
        yield Fault(
            "irreducible-loop",
            loop.places,
            "This loop ends with the same kind of operation that precedes it. If the compiler merges "
            "the two, some lanes go round while those they depend on are switched off: it can hang or give "
            "wrong values.",
        )
    if _waits_on_plain_load(loop):
        yield Fault(
            "plain-load-wait",
            loop.places,
            "This loop waits on a plain load, so it can hang or be deleted.",
            "The plugin makes this work, with a warning. For other compilers, the kernel must change: "
            "wait on `tl.load(pointer, volatile=True)` "
            "or on an atomic.",
        )


def faults(events: Events) -> list[Fault]:
    """One for each rule and line, in order of place."""
    needed = closure(events.needed)
    synchronising = {each for each in events.accesses if _synchronises(each, needed, events.accesses)}
    is_synchronising = bool(synchronising) or any(map(_waits_on_plain_load, events.loops))
    signals = _signals(events)
    found = [fault for loop in events.loops for fault in _of_loop(loop, needed)]
    for access in events.accesses:
        problems = [*_of_order(access)] if is_synchronising or access in signals else []
        if access.is_atomic and access.is_tensor:
            problems += _of_tensor_atomic(access, access in needed, events.accesses)
        if not problems and (access in synchronising or access in signals):
            problems.append(("one-thread-order", _ORDERS_ONE if access in synchronising else _SIGNALS))
        found += [Fault(rule, access.places, problem) for rule, problem in problems]
    first = {(fault.places[0], fault.rule): fault for fault in reversed(found)}
    return [first[key] for key in sorted(first)]

"""A tensor atomic that has the fence of a release where it asks to acquire, or the reverse."""

from collections import defaultdict
from collections.abc import Iterator

from ..._analysis import Effect, Kind
from ..finding import Rule
from ..places import Place, Trace
from ..readers.ttir import Atomic
from .detector import Detector, Doubt, Fault, IRKernel

_OPPOSITE = {"acquire": "release", "release": "acquire"}


def _places(trace: Trace) -> tuple[Place, ...]:
    return tuple(place[1:] for place in trace)


def _is_swapped(order: str, effects: list[Effect]) -> bool:
    """The instruction itself has no order, and the only fences are of the other kind."""
    orders = {"acquire" for each in effects if each.acquires} | {
        "release" for each in effects if each.releases
    }
    atomics = [each for each in effects if each.kind is Kind.ATOMIC]
    return orders == {_OPPOSITE[order]} and any(not (each.acquires or each.releases) for each in atomics)


def _has_neighbour(order: str, effects: list[Effect], all_effects: list[Effect]) -> bool:
    """Of two like fences in a row LLVM keeps one, which may have another line."""
    indices = [all_effects.index(each) for each in effects if each.kind is Kind.ATOMIC]
    index = max(indices) + 1 if order == "acquire" else min(indices) - 1
    return any(
        each.kind is Kind.FENCE and (each.acquires if order == "acquire" else each.releases)
        for each in all_effects[max(index, 0) : index + 1]
    )


def _fault(atomic: Atomic) -> Fault:
    harm = (
        "Loads after it can give old data" if atomic.order == "acquire" else "It can overtake earlier stores"
    )
    return Fault(
        atomic.trace,
        f'This atomic asks for `sem="{atomic.order}"`, and was compiled with the fence of '
        f'`sem="{_OPPOSITE[atomic.order]}"`. {harm}.',
        'use `sem="acq_rel"`, which has both fences',
    )


def _in_ir(kernel: IRKernel) -> Iterator[Fault | Doubt]:
    if not kernel.source or kernel.vendor != "amd":
        return
    wanted = [each for each in kernel.source.atomics if each.is_one_way and each.elements]
    effects = [each for function in kernel.functions for each in function.global_effects] if wanted else []
    if not any(each.kind is Kind.FENCE for each in effects):
        return
    if not any(each.trace for each in effects):
        swapped = [each for each in wanted if _is_swapped(each.order, effects)]
        yield from map(_fault, swapped)
        if not swapped and len({each.order for each in kernel.source.atomics} - {"relaxed"}) > 1:
            yield Doubt("no source lines, so its fences cannot be matched with its atomics")
        return
    # By the whole chain of calls, and by the line alone for a compiler that keeps fewer calls.
    by_place: defaultdict[tuple[Place, ...], list[Effect]] = defaultdict(list)
    for effect in effects:
        places = _places(kernel.module.trace(effect.trace))
        for key in {places, places[:1]}:
            by_place[key].append(effect)
    for atomic in wanted:
        there = by_place[_places(atomic.trace)] or by_place[_places(atomic.trace)[:1]]
        if _is_swapped(atomic.order, there) and not _has_neighbour(atomic.order, there, effects):
            yield _fault(atomic)


RULE = Rule(
    "swapped-fences",
    "error",
    "An atomic has a release's fence where it should acquire, or the reverse",
    """
```python
tl.atomic_add(counters + tl.arange(0, BLOCK), 1, sem="release")  # reported on gfx942
```

A buffer atomic has no memory order of its own, so the compiler puts fences around it. Triton 3.5 to 3.8 and
HCU confuse the two: an acquire gets the fence of a release, and a release gets that of an acquire. Data
that the atomic should publish or receive can be stale.

The plugin fixes it. Without the plugin, use `sem="acq_rel"`.

The rule needs the `.ttir` file beside the kernel.
""",
)
DETECTOR = Detector(RULE, ("amd",), _in_ir)

"""The result of an atomic on a small tensor, used by threads that never get it. See OneThread.cpp."""

from collections.abc import Iterator
from functools import partial

from ..finding import Rule
from ..places import Trace, place_of
from ..readers.llvm_ir import Function
from .detector import Detector, Doubt, Fault, IRKernel, blocks_of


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


def _fault(trace: Trace, function: Function, blocks: list[int], explained: list[int]) -> Fault:
    return Fault(
        trace,
        "Several threads hold each element of this small tensor, and only the one that runs the "
        "atomic gets its result. The others go on with a wrong value, and can hang or store it.",
        "use a scalar atomic, or a tensor with an element for each thread",
        draw=partial(function.graph, blocks),
        explains=blocks_of(function, explained),
    )


def _in_ir(kernel: IRKernel) -> Iterator[Fault | Doubt]:
    if not kernel.source or not (suspects := list(_suspects(kernel))):
        return
    used = [each for each in kernel.source.atomics if each.is_used]
    small = [each for each in used if 0 < (each.elements or 0) < kernel.module.threads]
    # In a larger tensor it is the user's own mask that leaves a thread out. After the repair, a scalar's
    # result may stay in the one thread that needs it.
    others = [
        each for each in used if each not in small and (each.is_masked if each.elements else kernel.repaired)
    ]
    places = {each.place for each in small}
    for function, trace, blocks, explained in suspects if small else ():
        if trace:
            if place_of(trace) in places:
                yield _fault(trace, function, blocks, explained)
        elif explained:
            continue  # `endless-loop` reports that.
        elif others:
            yield Doubt("no source lines, so a result that some threads lack cannot be traced to its atomic")
        else:
            yield _fault(small[0].trace if len(places) == 1 else (), function, blocks, explained)


RULE = Rule(
    "unshared-result",
    "error",
    "An atomic's result reaches only one of the threads that hold it",
    """
```python
old = tl.atomic_add(counters + tl.arange(0, 16), 1)  # reported
tl.store(out + tl.arange(0, 256), tl.sum(old))
```

Where a tensor has fewer elements than the workgroup has threads, several threads hold each element, and one
of them runs the atomic. MetaX, Triton 3.4 and older, and later versions' buffer atomics do not give the
others its result. They store wrong values, or wait for ever.

The plugin fixes it. Without the plugin, use a scalar atomic, or a tensor with an element for each thread.

The rule needs the `.ttir` file beside the kernel. It misses a wrong value that goes straight into shared
memory. Where there are no source lines and several atomics could be the cause, it says that it cannot
judge.
""",
)
DETECTOR = Detector(RULE, ("amd", "metax"), _in_ir)

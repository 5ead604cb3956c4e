"""A loop that waits on a plain load, whether the compiler kept it or deleted it."""

from collections.abc import Iterator

from ..._analysis import Kind
from ..finding import Rule
from ..readers.ttir import Source
from .detector import Detector, Fault, IRKernel
from .waits import WAIT_PROPERLY, Stuck, asks_for_fresh, stuck_loops


def _writes_what_it_reads(stuck: Stuck) -> bool:
    """Such a loop iterates on its own data, and waits for nobody."""
    effects = stuck.function.effects_in(stuck.loop)
    changed = {each.base for each in effects if each.kind in (Kind.STORE, Kind.ATOMIC)}
    read = {each.base for each in stuck.loop.steering}
    return bool(changed) and bool(changed & read or -1 in changed | read)


def _kept_waits(kernel: IRKernel) -> Iterator[Fault]:
    for stuck in stuck_loops(kernel):
        if not stuck.on_plain_loads or _writes_what_it_reads(stuck):
            continue
        loads = stuck.written.loads if stuck.written else None
        # A load that the source made volatile is the business of `lost-volatile`.
        if loads is None or (loads and not any(load.is_volatile for load in loads)):
            fault = Fault(
                stuck.trace,
                "This loop waits on a plain load, which may be read once or from a stale cache. "
                "It can hang although the value has changed.",
                WAIT_PROPERLY,
                is_worked_around=not (loads and asks_for_fresh(loads)),
            )
            yield stuck.place(fault)


def _deleted_waits(original: Source, optimised: Source) -> Iterator[Fault]:
    """A loop that only reads has no effect, as MLIR sees it, so the first pass deletes it."""
    if not all(kept.places for kept in optimised.loops):
        return  # With no lines, the loops cannot be matched.
    for loop in original.loops:
        if not any(place in optimised.loops_by_test for place in loop.places) and loop.only_waits:
            yield Fault(
                loop.trace,
                "This loop waits on a plain load and does nothing else, so the compiler deleted it. "
                "The kernel goes on without waiting.",
                WAIT_PROPERLY,
                is_worked_around=True,
            )


def in_ir(kernel: IRKernel) -> Iterator[Fault]:
    yield from _kept_waits(kernel)
    if kernel.source and kernel.original:
        yield from _deleted_waits(kernel.original, kernel.source)


RULE = Rule(
    "plain-load-wait",
    "warning",
    "A loop waits on a plain load",
    """
```python
while tl.load(flag) == 0:  # reported
    pass
```

A compiler may assume that nobody else writes the address. It can read the value once, serve it from a stale
cache for ever, or delete a loop that does nothing else.

Wait on `tl.load(flag, volatile=True)` or on an atomic. The plugin compiles the load as a volatile one, and
warns, because other compilers still break it.

The rule leaves out loops that count, search or follow pointers. It sees a deleted wait only if the cache's
`.source` file is beside the kernel.
""",
)
DETECTOR = Detector(RULE, ("amd", "metax", "ppu"), in_ir)

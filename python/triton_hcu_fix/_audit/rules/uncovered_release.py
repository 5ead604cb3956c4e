"""Stores of other warps that reach a release with no barrier between."""

from collections.abc import Iterator
from functools import partial

from ..._analysis import Effect, Kind
from ..finding import Rule
from ..places import users_places
from ..readers.llvm_ir import Function, Module
from . import synchronising
from .detector import Detector, Fault, IRKernel

_MAX_CALL_DEPTH = 64


def _without_drains(effects: list[Effect]) -> list[Effect]:
    """A fence that other warps run too, with no atomic next, only finishes each warp's own writes."""
    kept: list[Effect] = []
    following = None
    for effect in reversed(effects):
        if effect.kind is not Kind.FENCE:
            following = effect.kind
        elif effect.in_other_waves and following is not Kind.ATOMIC:
            continue
        kept.append(effect)
    return kept[::-1]


class _Flow:
    """Carries the last write of one kind forward through the control flow, up to the next barrier."""

    def __init__(self, module: Module, writes: Kind) -> None:
        self._module = module
        self._writes = writes
        self._returned: dict[tuple[Function, bool], Effect | None] = {}
        #: (function, release, write)
        self.uncovered: list[tuple[Function, Effect, Effect]] = []

    def _step(self, function: Function, effect: Effect, pending: Effect | None, depth: int) -> Effect | None:
        kind = effect.kind
        if kind is Kind.BARRIER:
            return None
        if kind is Kind.CALL:
            callee = self._module.functions[effect.callee]
            return self.run(callee, pending, depth + 1) if depth < _MAX_CALL_DEPTH else None
        # The elements of a tensor atomic follow each other with no barrier, and need none.
        if pending and effect.releases and not (self._writes is Kind.ATOMIC and effect.in_other_waves):
            self.uncovered.append((function, effect, pending))
        return effect if kind is self._writes and effect.in_other_waves else pending

    def run(self, function: Function, entering: Effect | None = None, depth: int = 0) -> Effect | None:
        """Returns a write that may still be pending when the function returns."""
        key = (function, entering is None)
        if key in self._returned:
            return self._returned[key]
        self._returned[key] = None
        blocks = function.blocks
        by_block: list[list[Effect]] = [[] for _ in blocks]
        for effect in function.global_effects:
            by_block[effect.block].append(effect)
        by_block = [_without_drains(effects) for effects in by_block]
        seen = set()
        work = [(0, entering)]
        while work:
            block, pending = work.pop()
            if (block, pending is None) in seen:
                continue
            seen.add((block, pending is None))
            for effect in by_block[block]:
                pending = self._step(function, effect, pending, depth)
            successors = blocks[block].successors
            work += [(successor, pending) for successor in successors]
            if pending and not successors:
                self._returned[key] = pending
        return self._returned[key]


def _fault(module: Module, function: Function, release: Effect, write: Effect) -> Fault:
    places = users_places(module.trace(write.trace))
    where = f" on line {places[0][1]}" if places else " before it"
    return Fault(
        module.trace(release.trace),
        f"This release orders only the thread that runs it. Other warps may still be writing{where}, "
        "so a program that sees the release can read old data.",
        "call `tl.debug_barrier()` before the atomic",
        draw=partial(function.graph, [write.block, release.block]),
    )


def _in_ir(kernel: IRKernel) -> Iterator[Fault]:
    functions = kernel.functions
    if not synchronising.releases_in_ir(kernel):
        return
    kinds = {each.kind for function in functions for each in function.global_effects if each.in_other_waves}
    for writes in (kind for kind in (Kind.STORE, Kind.ATOMIC) if kind in kinds):
        flow = _Flow(kernel.module, writes)
        flow.run(kernel.entry)
        for function, release, write in flow.uncovered:
            yield _fault(kernel.module, function, release, write)


RULE = Rule(
    "uncovered-release",
    "warning",
    "A release does not cover the other warps",
    """
```python
tl.store(tile + tl.arange(0, BLOCK), values)
tl.atomic_add(ready, 1, sem="release")  # reported, also with the default `sem`
```

Before Triton 3.9, an atomic orders only the thread that runs it. Thread 0 can raise the flag while other
warps are still storing, so a program that sees the flag reads old data.

The plugin fixes it. Without the plugin, call `tl.debug_barrier()` before the atomic. That may not be enough
on Hygon's chips, where a barrier does not wait for the stores before it.

The rule leaves out writes by the first warp alone, and kernels whose atomics are all unused tensor atomics
with the default `sem`, such as histograms. It does not look for a missing barrier after an acquire, nor at a
flag that is set by a plain store.
""",
)
DETECTOR = Detector(RULE, ("amd", "metax", "ppu"), _in_ir)

"""The rule `uncovered-release`: stores of other warps that reach a release with no barrier between."""

from collections.abc import Iterator

from .._analysis import Effect, Kind
from .finding import UNCOVERED_RELEASE, Fault, users_places
from .graph import of_function
from .llvm_ir import Module

_MAX_CALL_DEPTH = 64


def _synchronises(effects: list[Effect]) -> bool:
    """False for histograms and split-K sums, whose atomics are acq_rel only because that is the default."""
    fences = (False, False)
    for effect in effects:
        kind = effect.kind
        if kind is Kind.FENCE:
            # A buffer atomic has its order in the fences around it.
            fences = (fences[0] or effect.acquires, fences[1] or effect.releases)
        elif (
            effect.acquires != effect.releases
            or (kind is Kind.LOAD and effect.is_fresh)
            or (kind is Kind.ATOMIC and (effect.is_used or (effect.is_swap and not effect.in_other_waves)))
        ):
            return True
    return fences[0] != fences[1]


class _Flow:
    """Carries the last write of one kind forward through the control flow, up to the next barrier."""

    def __init__(self, module: Module, effects: list[list[Effect]], writes: Kind) -> None:
        self._module = module
        self._effects = effects
        self._writes = writes
        self._returned: dict[tuple[int, bool], Effect | None] = {}
        #: (function, release, write)
        self.uncovered: list[tuple[int, Effect, Effect]] = []

    def _step(self, function: int, effect: Effect, pending: Effect | None, depth: int) -> Effect | None:
        kind = effect.kind
        if kind is Kind.BARRIER:
            return None
        if kind is Kind.CALL:
            return self.run(effect.callee, pending, depth + 1) if depth < _MAX_CALL_DEPTH else None
        # The elements of a tensor atomic follow each other with no barrier, and need none.
        if pending and effect.releases and not (self._writes is Kind.ATOMIC and effect.in_other_waves):
            self.uncovered.append((function, effect, pending))
        return effect if kind is self._writes and effect.in_other_waves else pending

    def run(self, function: int, entering: Effect | None = None, depth: int = 0) -> Effect | None:
        """Returns a write that may still be pending when the function returns."""
        key = (function, entering is None)
        if key in self._returned:
            return self._returned[key]
        self._returned[key] = None
        blocks = self._module.functions[function].blocks
        by_block: list[list[Effect]] = [[] for _ in blocks]
        for effect in self._effects[function]:
            by_block[effect.block].append(effect)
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


def _fault(module: Module, function: int, release: Effect, write: Effect) -> Fault:
    places = users_places(module.trace(write.trace))
    where = f" on line {places[0][1]}" if places else " before it"
    return Fault(
        UNCOVERED_RELEASE,
        module.trace(release.trace),
        f"This release orders only the thread that runs it. Other warps may still be writing{where}, "
        "so a program that sees the release can read old data.",
        "call `tl.debug_barrier()` before the atomic",
        draw=lambda: of_function(module, module.functions[function], [write.block, release.block]),
    )


def uncovered_releases(module: Module, kernel: int) -> Iterator[Fault]:
    if not any(function.releases for function in module.functions):
        return
    effects = [function.global_effects for function in module.functions]
    if not _synchronises([effect for each in effects for effect in each]):
        return
    kinds = {effect.kind for each in effects for effect in each if effect.in_other_waves}
    for writes in (kind for kind in (Kind.STORE, Kind.ATOMIC) if kind in kinds):
        flow = _Flow(module, effects, writes)
        flow.run(kernel)
        for function, release, write in flow.uncovered:
            yield _fault(module, function, release, write)

"""Whether a compiled kernel synchronises, or at least releases. Order and caches matter only then.

The TTIR is asked where there is one, because a lowering blurs the difference: it makes a volatile load of
any `.cv` load, and some pass on an atomic's result although nothing uses it.
"""

from ..._analysis import Effect, Kind
from ..graph import reach
from ..places import place_of
from ..readers.llvm_ir import Function
from ..readers.ttir import Source
from .detector import AssemblyKernel, IRKernel


def _in_source(source: Source) -> bool:
    return (
        source.has_volatile
        or any(each.is_cas or each.unlocks or each.is_one_way or each.is_used for each in source.atomics)
        or any(load.is_coherent for loop in source.loops for load in loop.loads)
    )


def _looks_synchronising(effect: Effect) -> bool:
    if effect.kind is Kind.ATOMIC:
        return effect.is_used or (effect.is_swap and not effect.in_other_waves)
    return effect.kind is Kind.LOAD and effect.is_fresh


def in_ir(kernel: IRKernel) -> bool:
    """False for histograms and split-K sums, whose atomics are acq_rel only because that is the default."""
    effects = [each for function in kernel.functions for each in function.global_effects]
    # A buffer atomic has its order in the fences around it.
    fences = [each for each in effects if each.kind is Kind.FENCE]
    acquires, releases = any(each.acquires for each in fences), any(each.releases for each in fences)
    # The portable repair also drains with a release fence, in a kernel that only produces too.
    if acquires != releases and (acquires or not kernel.repaired):
        return True
    if any(each.acquires != each.releases for each in effects if each.kind is not Kind.FENCE):
        return True
    if kernel.source and kernel.source.atomics:
        return _in_source(kernel.source)
    return any(map(_looks_synchronising, effects))


def _signals_after_a_store(kernel: IRKernel, function: Function) -> bool:
    def is_scalar(atomic: Effect) -> bool:
        if not kernel.source:
            return not atomic.in_other_waves and kernel.module.threads > 64
        place = place_of(kernel.module.trace(atomic.trace))
        there = [each for each in kernel.source.atomics if place in (None, each.place)]
        return bool(there) and all(each.elements is None for each in there)

    stored: set[int] = set()
    signals = []
    for effect in function.global_effects:
        if effect.kind is Kind.STORE:
            stored.add(effect.block)
        elif effect.kind is Kind.ATOMIC and effect.releases and is_scalar(effect):
            if effect.block in stored:
                return True
            signals.append(effect.block)
    if not (signals and stored):
        return False
    successors = [block.successors for block in function.blocks]
    return not reach((each for block in stored for each in successors[block]), successors).isdisjoint(signals)


def releases_in_ir(kernel: IRKernel) -> bool:
    """Also true of a kernel that only produces: a scalar atomic with the default order follows a store."""
    functions = [function for function in kernel.functions if function.facts.releases]
    return bool(functions) and (in_ir(kernel) or any(_signals_after_a_store(kernel, f) for f in functions))


def in_assembly(kernel: AssemblyKernel) -> bool:
    """Assembly keeps no orders, so alone it hides a kernel that only uses them and never a result."""
    if kernel.ir:
        return in_ir(kernel.ir)
    if kernel.source and kernel.source.atomics:
        return _in_source(kernel.source)
    return any(
        each.returns_old_value or (each.kind is Kind.LOAD and each.bypasses_cache)
        for block in kernel.program.blocks
        if not block.expands_atomic
        for each in block.instructions
    )


def releases_in_assembly(kernel: AssemblyKernel) -> bool:
    return releases_in_ir(kernel.ir) if kernel.ir else in_assembly(kernel)

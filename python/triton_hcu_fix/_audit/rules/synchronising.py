"""Whether a compiled kernel synchronises, or at least releases. Order and caches matter only then.

The TTIR is asked where there is one, because a lowering blurs the difference: it makes a volatile load of
any `.cv` load, and some pass on an atomic's result although nothing uses it.
"""

from ..._analysis import Effect, Kind
from ..graph import reach
from ..places import place_of
from ..readers.llvm_ir import Function
from ..readers.ttir import Source
from . import plain_load_wait
from .detector import AssemblyKernel, IRKernel


def _in_source(source: Source) -> bool:
    return (
        source.has_volatile
        or any(each.is_cas or each.unlocks or each.is_one_way or each.is_used for each in source.atomics)
        or any(loop.polls_a_cell or any(load.is_coherent for load in loop.loads) for loop in source.loops)
    )


def _watches(kernel: IRKernel, source: Source, effects: list[Effect]) -> bool:
    """A `.cv` load reads one cell that the kernel may write, or a tensor that it updates with atomics."""
    coherent = [load for load in source.loads if load.is_coherent]
    if not coherent:
        return False
    has_scalar = any((load.elements or 1) == 1 for load in coherent)
    writes = (Kind.ATOMIC, Kind.STORE) if has_scalar else (Kind.ATOMIC,)
    places = {load.place for load in coherent} - {None}
    loads = (each for each in effects if each.kind is Kind.LOAD and each.base >= 0)
    read = {
        each.base for each in loads if each.is_fresh or place_of(kernel.module.trace(each.trace)) in places
    }
    return any(each.base in read for each in effects if each.kind in writes)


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
    if not kernel.source:
        return any(map(_looks_synchronising, effects))
    # The TTIR does not show an atomic that a library's function makes.
    unseen = [] if kernel.source.atomics else [each for each in effects if each.kind is Kind.ATOMIC]
    return (
        _in_source(kernel.source)
        or _watches(kernel, kernel.source, effects)
        or any(map(_looks_synchronising, unseen))
        or any(plain_load_wait.in_ir(kernel))
    )


def _signals_after_a_write(kernel: IRKernel, function: Function) -> bool:
    def is_scalar(atomic: Effect) -> bool:
        if not kernel.source:
            return not atomic.in_other_waves and kernel.module.threads > 64
        place = place_of(kernel.module.trace(atomic.trace))
        there = [each for each in kernel.source.atomics if place in (None, each.place)]
        return bool(there) and all(each.elements is None for each in there)

    successors = [block.successors for block in function.blocks]
    effects = function.global_effects

    def following(writes: list[Effect]) -> list[Effect]:
        """The effects that can come after any of these."""
        blocks = reach((each for write in writes for each in successors[write.block]), successors)
        found, starts, begun = [], set(writes), set()
        for effect in effects:
            if effect.block in blocks or effect.block in begun:
                found.append(effect)
            if effect in starts:
                begun.add(effect.block)
        return found

    atomics = [each for each in effects if each.kind is Kind.ATOMIC]
    signals = {each for each in atomics if each.releases and is_scalar(each)}
    if not signals:
        return False
    writes = [each for each in effects if each.kind is Kind.STORE]
    # A tensor atomic counts once a barrier has followed it, though not one that only the lowering needs.
    if kernel.source and kernel.source.has_barrier:
        later = following([each for each in atomics if not is_scalar(each)])
        writes += [each for each in later if each.kind is Kind.BARRIER]
    return not signals.isdisjoint(following(writes))


def releases_in_ir(kernel: IRKernel) -> bool:
    """Also true of a kernel that only produces: a scalar atomic with the default order follows a write."""
    functions = [function for function in kernel.functions if function.facts.releases]
    return bool(functions) and (in_ir(kernel) or any(_signals_after_a_write(kernel, f) for f in functions))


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

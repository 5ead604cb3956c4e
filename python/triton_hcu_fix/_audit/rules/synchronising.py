"""Whether a compiled kernel synchronises. Order and caches matter only in one that does."""

from ..._analysis import Kind
from .detector import AssemblyKernel, IRKernel


def in_ir(kernel: IRKernel) -> bool:
    """False for histograms and split-K sums, whose atomics are acq_rel only because that is the default."""
    fences = (False, False)
    for effect in (each for function in kernel.functions for each in function.global_effects):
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


def in_assembly(kernel: AssemblyKernel) -> bool:
    """Assembly keeps no orders, so this misses a kernel that only uses them and never a result."""
    return kernel.is_known_to_synchronise or any(
        each.returns_old_value or (each.kind is Kind.LOAD and each.bypasses_cache)
        for block in kernel.program.blocks
        if not block.expands_atomic
        for each in block.instructions
    )

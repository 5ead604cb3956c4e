"""Finds synchronisation faults in compiled kernels. Nothing here needs Triton or a GPU."""

from .finding import RULES, Finding, UnreadableIR

__all__ = ["RULES", "Finding", "UnreadableIR", "audit_ir", "irreducible_loops"]


def audit_ir(
    llir: str,
    *,
    ttir: str | None = None,
    artifact: str = "",
    promotes_acquire_polls: bool = False,
    repaired: bool = False,
) -> list[Finding]:
    """The faults in a module of LLVM IR. Thread-safe. Raises `UnreadableIR`.

    ttir: the same kernel before lowering. Without it a lost volatile cannot be seen.
    promotes_acquire_polls: judge it as PPU's even if it does not look like PPU's.
    repaired: the plugin has been at work on it, so no message promises that it cures a fault.
    """
    from . import llvm_ir, rules

    module = llvm_ir.read(llir)
    return rules.apply(module, ttir, artifact, "ppu" if promotes_acquire_polls else module.vendor, repaired)


def irreducible_loops(llir: str) -> list[str]:
    """`function:line` for each irreducible loop, harmful or not. For tests of the repair."""
    from . import llvm_ir

    module = llvm_ir.read(llir)
    return [
        f"{function.name}:{next((line for _, line, _ in module.trace(loop.trace)), 0)}"
        for function in module.functions
        for loop in function.loops
        if len(loop.entries) > 1
    ]

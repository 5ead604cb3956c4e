"""Audits a kernel that is at hand as text."""

from . import rules
from .finding import Finding
from .readers import llvm_ir
from .readers.assembly import Program
from .readers.ttir import Source
from .rules.detector import AssemblyKernel, IRKernel


def audit_ir(
    llir: str,
    *,
    ttir: str | None = None,
    artifact: str = "",
    promotes_acquire_polls: bool = False,
    repaired: bool = False,
) -> list[Finding]:
    """The faults in a module of LLVM IR. Thread-safe. Raises `UnreadableIR`.

    ttir: the same kernel before lowering. Without it a lost volatile, a masked pair and an unshared
        result cannot be seen.
    promotes_acquire_polls: judge it as PPU's even if it does not look like PPU's.
    repaired: the plugin has been at work on it, so no message promises that it cures a fault.
    """
    module = llvm_ir.read(llir)
    kernels = in_module(module, ttir, "ppu" if promotes_acquire_polls else module.vendor, repaired)
    return [finding for kernel in kernels for finding in rules.in_ir(kernel, artifact)]


def in_module(
    module: llvm_ir.Module, ttir: str | None, vendor: str, repaired: bool, original: str = ""
) -> list[IRKernel]:
    """`original` is the TTIR before any pass, which a cache keeps as `.source`."""
    kernels = [IRKernel(module, entry, vendor, repaired) for entry in module.kernels]
    # Triton compiles one kernel at a time.
    kernels[0].source = Source(ttir) if ttir else None
    kernels[0].original = Source(original) if original else None
    return kernels


def audit_assembly(
    text: str, *, ttir: str | None = None, artifact: str = "", repaired: bool = False
) -> list[Finding]:
    """The faults that AMD assembly shows by itself. The rest is as for `audit_ir`."""
    return rules.in_assembly(
        AssemblyKernel(Program(text), repaired, Source(ttir) if ttir else None), artifact
    )


def irreducible_loops(llir: str) -> list[str]:
    """`function:line` for each irreducible loop, harmful or not. For tests of the repair."""
    module = llvm_ir.read(llir)
    return [
        f"{function.facts.name}:{next((line for _, line, _ in module.trace(loop.trace)), 0)}"
        for function in module.functions
        for loop in function.loops
        if len(loop.entries) > 1
    ]

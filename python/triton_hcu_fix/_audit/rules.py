"""Applies every rule to a module of LLVM IR."""

from .._analysis import Kind
from .control_flow import ControlFlow
from .faults import deleted_waits
from .finding import Fault, Finding, Trace, to_findings
from .llvm_ir import Module
from .releases import uncovered_releases
from .ttir import Source
from .volatile import Read, lost_volatiles


def _reached_from(module: Module, kernel: int) -> list[int]:
    reached = [kernel]
    if len(module.functions) > 1:
        for index in reached:
            callees = {
                effect.callee for effect in module.functions[index].effects if effect.kind is Kind.CALL
            }
            reached += sorted(callees.difference(reached))
    return reached


def _lost_volatiles(module: Module, source: Source, repaired: bool) -> list[Fault]:
    loads = [
        (effect.trace, effect.is_fresh)
        for function in module.functions
        for effect in function.global_effects
        if effect.kind is Kind.LOAD
    ]
    reads = {load: Read(module.trace(load[0]), load[1]) for load in set(loads)}

    def branches() -> list[Trace]:
        return [module.trace(block.trace) for function in module.functions for block in function.blocks]

    return list(lost_volatiles(source, [reads[load] for load in loads], branches, repaired))


def apply(
    module: Module, ttir: str | None, artifact: str, vendor: str, repaired: bool, original: str = ""
) -> list[Finding]:
    """`original` is the TTIR before any pass, which a cache keeps as `.source`."""
    source = Source(ttir) if ttir else None
    findings = []
    for kernel in module.kernels:
        faults = list(uncovered_releases(module, kernel))
        for index in _reached_from(module, kernel):
            faults += ControlFlow(module, module.functions[index], source, vendor).faults()
        if source and kernel == module.kernels[0]:
            if source.has_volatile:
                faults += _lost_volatiles(module, source, repaired)
            if "scf.while" in original:
                faults += deleted_waits(Source(original), source)
        findings += to_findings(faults, module.functions[kernel].name, artifact, vendor, repaired)
    return findings

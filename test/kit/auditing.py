"""Short ways into the audit, for kernels that are at hand as text."""

from triton_hcu_fix._audit import judge_ir, rules
from triton_hcu_fix._audit.readers import llvm_ir
from triton_hcu_fix._audit.readers.assembly import Program
from triton_hcu_fix._audit.readers.ttir import Source
from triton_hcu_fix._audit.rules.detector import AssemblyKernel


def audit_ir(llir, **options):
    return judge_ir(llir, **options).findings


def unjudged(judgement):
    """The rules whose silence is no pass."""
    return {rule for gap in judgement.gaps for rule in gap.rules} - {each.rule for each in judgement.findings}


def audit_assembly(text, ttir=None, repaired=False):
    """The faults that AMD assembly shows by itself."""
    kernel = AssemblyKernel(Program(text), repaired, Source(ttir) if ttir else None)
    return rules.in_assembly(kernel, "").findings


def irreducible_loops(llir):
    """`function:line` for each irreducible loop, harmful or not."""
    module = llvm_ir.read(llir)
    return [
        f"{function.facts.name}:{next((line for _, line, _ in module.trace(loop.trace)), 0)}"
        for function in module.functions
        for loop in function.loops
        if len(loop.entries) > 1
    ]

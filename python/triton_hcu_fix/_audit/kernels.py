"""Audits a kernel that is at hand as text."""

from .._support import machine_code
from . import rules
from .finding import Gap, Judgement, UnreadableIR
from .readers import llvm_ir
from .readers.assembly import JOINED_ENTRIES, Program
from .readers.ttir import Source
from .rules import irreducible_loop, scalar_cache_load, synchronising, unawaited_write_back
from .rules.detector import AssemblyKernel, Detector, IRKernel


def judge_ir(
    llir: str,
    *,
    ttir: str | None = None,
    assembly: str | None = None,
    promotes_acquire_polls: bool = False,
    repaired: bool = False,
) -> Judgement:
    """The faults in a module of LLVM IR, and the rules that could not judge it. Raises `UnreadableIR`.

    ttir: the same kernel before lowering. Several rules need it.
    assembly: the same kernel in AMD's assembly, for the faults that only the code generator makes.
    promotes_acquire_polls: judge it as PPU's even if it does not look like PPU's.
    repaired: the plugin has been at work on it, so no message promises that it cures a fault.
    """
    module = llvm_ir.read(llir)
    kernels = in_module(module, ttir, "ppu" if promotes_acquire_polls else module.vendor, repaired)
    judgement = in_kernels(kernels, "")
    return with_assembly(judgement, kernels[0], assembly, "") if assembly else judgement


def in_module(
    module: llvm_ir.Module, ttir: str | None, vendor: str, repaired: bool, original: str = ""
) -> list[IRKernel]:
    """`original` is the TTIR before any pass, which a cache keeps as `.source`."""
    kernels = [IRKernel(module, entry, vendor, repaired) for entry in module.kernels]
    # Triton compiles one kernel at a time.
    kernels[0].source = Source(ttir) if ttir else None
    kernels[0].original = Source(original) if original else None
    return kernels


def in_kernels(kernels: list[IRKernel], artifact: str) -> Judgement:
    judgement = Judgement([], _source_gaps(kernels[0].source))
    for kernel in kernels:
        judgement = judgement.plus(rules.in_ir(kernel, artifact))
    return judgement


def _source_gaps(source: Source | None) -> list[Gap]:
    if source is None:
        return [Gap(rules.NEED_TTIR, "no TTIR beside it, so a lost volatile may go unseen", is_fatal=False)]
    cut_short = Gap(rules.NEED_TTIR, "a TTIR that is cut short, so a lost volatile may go unseen")
    return [] if source.is_whole else [cut_short]


def late_detectors(kernel: IRKernel) -> list[Detector]:
    """The rules on what only AMD's code generator decides, as far as they concern this kernel.

    It chooses which loads are scalar, and which waits to keep. HCU's also optimises the IR once more, and
    can make a loop irreducible that was not.
    """
    if kernel.vendor != "amd":
        return []
    loops = [loop for function in kernel.functions for loop in function.loops]
    acquires = any(function.facts.acquires for function in kernel.functions)
    concern = (
        (irreducible_loop.DETECTOR, bool(loops) and all(len(loop.entries) == 1 for loop in loops)),
        (scalar_cache_load.DETECTOR, acquires and synchronising.in_ir(kernel)),
        (unawaited_write_back.DETECTOR, synchronising.releases_in_ir(kernel)),
    )
    return [detector for detector, concerns in concern if concerns]


def with_assembly(judgement: Judgement, kernel: IRKernel, assembly: str, artifact: str) -> Judgement:
    # Reading assembly costs more than all the rest, so a rule runs only if its marks are there.
    marks = {
        irreducible_loop.RULE: (JOINED_ENTRIES,),
        scalar_cache_load.RULE: ("s_load", "s_buffer_load"),
        unawaited_write_back.RULE: machine_code.WRITE_BACKS,
    }
    detectors = [
        each for each in late_detectors(kernel) if any(mark in assembly for mark in marks[each.rule])
    ]
    if not detectors:
        return judgement
    try:
        late = AssemblyKernel(Program(assembly), kernel.repaired, kernel.source, kernel)
    except UnreadableIR as error:
        return judgement.plus(unread_assembly(detectors, str(error)))
    if scalar_cache_load.DETECTOR in detectors:  # From the IR, that rule can only foresee what is known now.
        kept = [each for each in judgement.findings if each.rule != scalar_cache_load.RULE.name]
        judgement = judgement._replace(findings=kept)
    return judgement.plus(rules.in_assembly(late, artifact, detectors))


def unread_assembly(detectors: list[Detector], cause: str) -> Judgement:
    reason = f"assembly that cannot be read, so a fault of the code generator may go unseen: {cause}"
    return Judgement([], [Gap(tuple(each.rule.name for each in detectors), reason)])

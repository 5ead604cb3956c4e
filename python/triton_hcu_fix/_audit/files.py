"""Audits a kernel on disk, together with the files that lie beside it."""

import os
from typing import NamedTuple

from . import rules
from .explanations import explain
from .finding import Explanation, Finding, UnreadableIR
from .kernels import in_module
from .readers import llvm_ir, text
from .readers.assembly import JOINED_ENTRIES, Program
from .readers.discovery import ASSEMBLY_SUFFIX, Input
from .readers.metadata import Metadata
from .readers.neighbours import Neighbours, read_beside
from .readers.ttir import Source
from .rules import irreducible_loop, scalar_cache_load, synchronising
from .rules.detector import AssemblyKernel, IRKernel

_IRREDUCIBLE, _SCALAR = irreducible_loop.DETECTOR, scalar_cache_load.DETECTOR


class Outcome(NamedTuple):
    input: Input
    findings: list[Finding]
    #: Why it was not audited.
    failure: str | None = None
    #: What kept some rules from running.
    gap: str | None = None
    kernel: str = ""
    metadata: Metadata = Metadata()

    def explanation(self) -> Explanation:
        return explain(self.kernel, self.input.artifact, self.metadata)


def _ttir_gap(ttir: str) -> str | None:
    if not ttir:
        return "no TTIR beside it, so a lost volatile may go unseen"
    # Only the brace that closes the module stands first on its line.
    is_whole = ttir.rfind("\n}") >= 0 or ttir.count("{") == ttir.count("}") > 0
    return None if is_whole else "a TTIR that is cut short, so a lost volatile may go unseen"


def _program(data: bytes) -> Program:
    return Program(data.decode("utf-8", "surrogateescape"))


def _audit_assembly(source: Input, data: bytes) -> Outcome:
    program = _program(data)
    beside = Neighbours(source.path, program.name)
    ttir, metadata = beside.ttir(data), beside.metadata()
    kernel = AssemblyKernel(program, metadata.was_repaired, Source(ttir) if ttir else None)
    gap = "assembly alone, on which only some of the rules run"
    return Outcome(source, rules.in_assembly(kernel, source.artifact), None, gap, program.name, metadata)


def _with_assembly(source: Input, kernel: IRKernel, findings: list[Finding]) -> list[Finding]:
    """Adds what only the code generator decides.

    It chooses which loads are scalar. HCU's also optimises the IR once more, and can make a loop
    irreducible that was not.
    """
    stem, suffix = os.path.splitext(source.path or "")
    loops = [loop for function in kernel.functions for loop in function.loops]
    may_merge = bool(loops) and all(len(loop.entries) == 1 for loop in loops)
    acquires = any(function.facts.acquires for function in kernel.functions) and synchronising.in_ir(kernel)
    data = read_beside(stem + ASSEMBLY_SUFFIX) if suffix == ".llir" and (may_merge or acquires) else b""
    detectors = [_IRREDUCIBLE] if may_merge and JOINED_ENTRIES.encode() in data else []
    if data and acquires:
        detectors.append(_SCALAR)
        findings = [each for each in findings if each.rule != _SCALAR.rule.name]
    if not detectors:
        return findings
    late = AssemblyKernel(_program(data), kernel.repaired, kernel.source, is_known_to_synchronise=acquires)
    artifact = os.path.splitext(source.artifact)[0] + ASSEMBLY_SUFFIX
    return findings + rules.in_assembly(late, artifact, detectors)


def _audit_ir(source: Input, data: bytes, nvidia_as_ppu: bool) -> Outcome:
    module = llvm_ir.read(data)
    name = module.kernels[0].facts.name
    beside = Neighbours(source.path, name)
    ttir, metadata = beside.ttir(data), beside.metadata()
    vendor = module.vendor
    if (vendor == "nvidia" and nvidia_as_ppu) or (vendor in ("nvidia", "unknown") and metadata.is_for_ppu):
        vendor = "ppu"
    kernels = in_module(module, ttir, vendor, metadata.was_repaired, beside.original() if ttir else "")
    findings = [finding for kernel in kernels for finding in rules.in_ir(kernel, source.artifact)]
    gap = _ttir_gap(ttir)
    if vendor == "amd" and not source.is_named:
        try:
            findings = _with_assembly(source, kernels[0], findings)
        except UnreadableIR:
            gap = (
                gap
                or "assembly beside it that cannot be read, so a fault of the code generator may go unseen"
            )
    return Outcome(source, findings, None, gap, name, metadata)


def audit_file(source: Input, nvidia_as_ppu: bool = False) -> Outcome:
    try:
        data = text.read(source.path)
        return (
            _audit_assembly(source, data)
            if text.is_assembly(data)
            else _audit_ir(source, data, nvidia_as_ppu)
        )
    except (OSError, UnreadableIR) as error:
        return Outcome(source, [], failure=text.cause(error))

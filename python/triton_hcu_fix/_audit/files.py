"""Audits a kernel on disk, together with the files that lie beside it."""

import os
from typing import NamedTuple

from . import kernels, rules
from .explanations import explain
from .finding import Explanation, Finding, Gap, Judgement, UnreadableIR
from .readers import llvm_ir, text
from .readers.assembly import Program
from .readers.discovery import ASSEMBLY_SUFFIX, Input
from .readers.metadata import Metadata
from .readers.neighbours import Neighbours, read_beside
from .readers.ttir import Source
from .rules import not_repaired, unawaited_write_back
from .rules.detector import AssemblyKernel, IRKernel

_ONLY_A_BINARY = (
    "it is a binary with no .llir or .amdgcn file beside it. Compile it again with TRITON_STORE_BINARY_ONLY "
    "unset, or leave it out with --exclude"
)


class Outcome(NamedTuple):
    input: Input
    findings: list[Finding]
    #: Why its code was not audited.
    failure: str | None = None
    gaps: tuple[Gap, ...] = ()
    kernel: str = ""
    metadata: Metadata = Metadata()

    def explanation(self) -> Explanation:
        return explain(self.kernel, self.input.artifact, self.metadata)


def _outcome(source: Input, judgement: Judgement, kernel: str, metadata: Metadata) -> Outcome:
    recorded = not_repaired.in_record(metadata.record, kernel, source.artifact) if metadata.record else ()
    return Outcome(source, [*recorded, *judgement.findings], None, tuple(judgement.gaps), kernel, metadata)


def _audit_assembly(source: Input, data: bytes) -> Outcome:
    program = Program(data.decode())
    beside = Neighbours(source.path, program.name)
    ttir, metadata = beside.ttir(data), beside.metadata()
    kernel = AssemblyKernel(program, metadata.was_repaired, Source(ttir) if ttir else None)
    gap = Gap(rules.NEED_IR, "assembly alone, on which only some of the rules run", is_fatal=False)
    judgement = rules.in_assembly(kernel, source.artifact).plus(Judgement([], [gap]))
    return _outcome(source, judgement, program.name, metadata)


def _with_assembly(judgement: Judgement, source: Input, kernel: IRKernel) -> Judgement:
    if not (detectors := kernels.late_detectors(kernel)):
        return judgement
    stem, suffix = os.path.splitext(source.path or "")
    try:
        data = read_beside(stem + ASSEMBLY_SUFFIX) if suffix == ".llir" else b""
    except UnreadableIR as error:
        return judgement.plus(kernels.unread_assembly(detectors, str(error)))
    if data:
        artifact = os.path.splitext(source.artifact)[0] + ASSEMBLY_SUFFIX
        return kernels.with_assembly(judgement, kernel, data.decode(), artifact)
    if unawaited_write_back.DETECTOR not in detectors:
        return judgement
    reason = "no assembly beside it, so a release that does not wait may go unseen"
    return judgement.plus(Judgement([], [Gap((unawaited_write_back.RULE.name,), reason, is_fatal=False)]))


def _audit_ir(source: Input, data: bytes, nvidia_as_ppu: bool) -> Outcome:
    module = llvm_ir.read(data)
    name = module.kernels[0].facts.name
    beside = Neighbours(source.path, name)
    ttir, metadata = beside.ttir(data), beside.metadata()
    vendor = module.vendor
    if (vendor == "nvidia" and nvidia_as_ppu) or (vendor in ("nvidia", "unknown") and metadata.is_for_ppu):
        vendor = "ppu"
    found = kernels.in_module(module, ttir, vendor, metadata.was_repaired, beside.original() if ttir else "")
    judgement = _with_assembly(kernels.in_kernels(found, source.artifact), source, found[0])
    return _outcome(source, judgement, name, metadata)


def _failed(source: Input, cause: str) -> Outcome:
    """Its record may still say that it is not repaired."""
    name = os.path.splitext(os.path.basename(source.artifact))[0]
    try:
        metadata = Neighbours(source.path, name).metadata()
    except UnreadableIR:
        metadata = Metadata()
    return _outcome(source, Judgement([], []), metadata.name or name, metadata)._replace(failure=cause)


def audit_file(source: Input, nvidia_as_ppu: bool = False) -> Outcome:
    if source.is_binary:
        return _failed(source, _ONLY_A_BINARY)
    try:
        data = text.read(source.path)
        if text.is_assembly(data):
            return _audit_assembly(source, data)
        return _audit_ir(source, data, nvidia_as_ppu)
    except (OSError, UnreadableIR) as error:
        return _failed(source, text.cause(error))

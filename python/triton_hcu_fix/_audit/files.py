"""Audits a kernel on disk, together with the files that lie beside it."""

import os
from typing import NamedTuple

from .finding import Finding, UnreadableIR
from .kernels import audit_module, audit_program
from .readers import llvm_ir, text
from .readers.assembly import Program
from .readers.discovery import ASSEMBLY_SUFFIX, Input
from .readers.neighbours import Neighbours, read_beside
from .rules import irreducible_loop


class Outcome(NamedTuple):
    input: Input
    findings: list[Finding]
    #: Why it was not audited.
    failure: str | None = None
    #: What kept some rules from running.
    gap: str | None = None


def _ttir_gap(ttir: str) -> str | None:
    if not ttir:
        return "no TTIR beside it, so a lost volatile may go unseen"
    # Only the brace that closes the module stands first on its line.
    is_whole = ttir.rfind("\n}") >= 0 or ttir.count("{") == ttir.count("}") > 0
    return None if is_whole else "a TTIR that is cut short, so a lost volatile may go unseen"


def _was_repaired(metadata: dict[str, object]) -> bool:
    record = metadata.get("hcu_fix")
    return isinstance(record, dict) and record.get("profile", "off") != "off"


def _is_for_ppu(metadata: dict[str, object]) -> bool:
    """PPU's IR is NVIDIA's but for its inline assembly, and some builds even call their target "cuda"."""
    target, record = metadata.get("target"), metadata.get("hcu_fix")
    return "ppu" in (
        metadata.get("backend_name"),
        target.get("backend") if isinstance(target, dict) else None,
        record.get("profile") if isinstance(record, dict) else None,
    )


def _audit_assembly(source: Input, data: bytes) -> Outcome:
    program = Program(data.decode("utf-8", "surrogateescape"))
    beside = Neighbours(source.path, program.name)
    findings = audit_program(program, beside.ttir(data), source.artifact, _was_repaired(beside.metadata()))
    return Outcome(source, findings, gap="assembly alone, on which only three of the rules run")


def _late_findings(source: Input) -> list[Finding]:
    """HCU's clang optimises the IR once more, and can make a loop irreducible that was not."""
    stem, suffix = os.path.splitext(source.path or "")
    data = read_beside(stem + ASSEMBLY_SUFFIX) if suffix == ".llir" and not source.is_named else b""
    if b"irr.guard" not in data:
        return []
    late = Input(stem + ASSEMBLY_SUFFIX, os.path.splitext(source.artifact)[0] + ASSEMBLY_SUFFIX)
    return [
        each
        for each in _audit_assembly(late, data).findings
        if each.rule == irreducible_loop.DETECTOR.rule.name
    ]


def _audit_ir(source: Input, data: bytes, nvidia_as_ppu: bool) -> Outcome:
    module = llvm_ir.read(data)
    beside = Neighbours(source.path, module.kernels[0].facts.name)
    ttir = beside.ttir(data)
    original = beside.original() if ttir else ""
    vendor = module.vendor
    if (vendor == "nvidia" and nvidia_as_ppu) or (
        vendor in ("nvidia", "unknown") and _is_for_ppu(beside.metadata())
    ):
        vendor = "ppu"
    findings = audit_module(module, ttir, source.artifact, vendor, False, original)
    if findings and _was_repaired(beside.metadata()):
        findings = audit_module(module, ttir, source.artifact, vendor, True, original)
    loops = [loop for function in module.functions for loop in function.loops]
    if vendor == "amd" and loops and all(len(loop.entries) == 1 for loop in loops):
        findings += _late_findings(source)
    return Outcome(source, findings, gap=_ttir_gap(ttir))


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

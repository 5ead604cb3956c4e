"""Finds compiled kernels on disk, and audits each together with the files that lie beside it."""

import codecs
import io
import json
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from . import llvm_ir, rules
from .finding import IRREDUCIBLE_LOOP, Finding, UnreadableIR

_IR_SUFFIXES = (".llir", ".ll")
_ASSEMBLY_SUFFIX = ".amdgcn"
#: What else caches hold. A file with any other name is opened, in case it is a renamed kernel.
_OTHER_SUFFIXES = (
    *(".json", ".source", ".ttir", ".ttgir", ".glir", ".mlir", ".ptx", ".sass", ".cubin", ".hsaco", ".hgbin"),
    *(".mcfatbin", ".so", ".o", ".py", ".pyc", ".cpp", ".h", ".lock", ".best_config", ".md"),
)
_STARTS_AS_KERNEL = re.compile(rb"\s*(?:; ModuleID = |source_filename = |(?:\.text\s+)?\.amdgcn_target )")
_STARTS_AS_IR = re.compile(rb"^[ \t]*(?:; ModuleID|source_filename|target |define )", re.MULTILINE)
_ASSEMBLY = re.compile(rb"^[ \t]*(?:\.amdgcn_target|\.amdhsa_kernel|s_endpgm)\b", re.MULTILINE)
#: A file's name that MLIR, LLVM and the assembler all spell alike.
_PLAIN_NAME = re.compile(rb"[\w .-]+")


class Input(NamedTuple):
    #: Where the bytes are. None for standard input.
    path: str | None
    #: What reports call it.
    artifact: str
    #: The user named this very file, so it is an error if it cannot be read.
    is_named: bool = False


class Outcome(NamedTuple):
    input: Input
    findings: list[Finding]
    #: Why it was not audited.
    failure: str | None = None
    #: What kept some rules from running.
    gap: str | None = None


def _as_text(data: bytes) -> bytes:
    """UTF-8 with plain newlines. Windows shells write UTF-16 when they redirect."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    data = data.removeprefix(codecs.BOM_UTF8)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _read(path: str | None) -> bytes:
    with open(0 if path is None else path, "rb", buffering=0, closefd=path is not None) as stream:
        size = os.fstat(stream.fileno()).st_size
        llvm_ir.check_size(size)
        # A pipe has no size. Asking a file for the limit would allocate that much each time.
        data = stream.readall() if size else io.BufferedReader(stream).read(llvm_ir.MAX_BYTES + 1)
    llvm_ir.check_size(len(data))
    return _as_text(data)


def _read_beside(path: str) -> bytes:
    """Empty if there is no such file."""
    try:
        return _read(path) if os.path.isfile(path) else b""
    except (OSError, UnreadableIR) as error:
        raise UnreadableIR(f"{os.path.basename(path)} beside it cannot be read: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    return (error.strerror if isinstance(error, OSError) else None) or str(error)


def _starts_as_kernel(path: str) -> bool:
    try:
        with open(path, "rb") as stream:
            return bool(_STARTS_AS_KERNEL.match(_as_text(stream.read(128))))
    except OSError:
        return False


def walk(directory: str) -> Iterator[Input]:
    """The kernels under a directory, in order of name. Assembly counts only where its IR is missing."""
    pending = [directory]
    while pending:
        folder = pending.pop()
        try:
            with os.scandir(folder) as entries:
                kinds = {entry.name: entry.is_dir(follow_symlinks=False) for entry in entries}
        except OSError:
            yield Input(folder, folder)  # Reading it will give the cause.
            continue
        names = sorted(kinds)
        for name in names:
            if kinds[name] or name.endswith(_OTHER_SUFFIXES):
                continue
            stem, suffix = os.path.splitext(name)
            if suffix == _ASSEMBLY_SUFFIX and f"{stem}.llir" in kinds:
                continue
            path = os.path.join(folder, name)
            if suffix.lower() in (*_IR_SUFFIXES, _ASSEMBLY_SUFFIX):
                # Opening a pipe would wait for ever. A dangling link is worth a report.
                if os.path.isfile(path) or not os.path.exists(path):
                    yield Input(path, path)
            elif os.path.isfile(path) and _starts_as_kernel(path):
                yield Input(path, path)
        pending += [os.path.join(folder, name) for name in reversed(names) if kinds[name]]


def _is_assembly(data: bytes) -> bool:
    """Tells assembly from LLVM IR by content, and refuses what is neither."""
    if not data or data.isspace():
        raise UnreadableIR("it is empty")
    if data.startswith(b"BC\xc0\xde"):
        raise UnreadableIR("it is binary LLVM bitcode: turn it into text with llvm-dis")
    if b"\0" in data:
        raise UnreadableIR("it is binary, not LLVM IR or AMD assembly")
    if _STARTS_AS_IR.search(data, 0, 1024):
        return False
    if _ASSEMBLY.search(data):
        return True
    if _STARTS_AS_IR.search(data):
        return False
    for marker, name in ((b"tt.func", "Triton's MLIR"), (b".address_size", "PTX")):
        if marker in data:
            raise UnreadableIR(f"it is {name}: give the .llir file beside it")
    raise UnreadableIR("it is neither LLVM IR nor AMD assembly")


def _ttir_gap(ttir: str) -> str | None:
    if not ttir:
        return "no TTIR beside it, so a lost volatile may go unseen"
    # Only the brace that closes the module stands first on its line.
    is_whole = ttir.rfind("\n}") >= 0 or ttir.count("{") == ttir.count("}") > 0
    return None if is_whole else "a TTIR that is cut short, so a lost volatile may go unseen"


class _Neighbours:
    """The other stages of one compilation. A renamed file finds them by its kernel's name."""

    def __init__(self, path: str | None, kernel: str) -> None:
        self._kernel = kernel
        self._stems = []
        if path is not None:
            by_name = os.path.join(os.path.dirname(path), os.path.basename(kernel[:150]))
            self._stems = list(dict.fromkeys([os.path.splitext(path)[0], path, by_name]))

    def ttir(self, code: bytes) -> str:
        for stem in self._stems:
            text = _read_beside(f"{stem}.ttir")
            if not text and not os.path.exists(f"{stem}.ttir"):
                # Gluon has no TTIR, and its TTGIR is still as the source wrote it.
                text = _read_beside(f"{stem}.ttgir")
            if text and self._describes(text, code):
                self._stems = [stem, *self._stems]
                return text.decode("utf-8", "surrogateescape")
        return ""

    def original(self) -> str:
        """What stood beside the TTIR before any pass, if it has a `while`."""
        text = _read_beside(f"{self._stems[0]}.source")
        return text.decode("utf-8", "surrogateescape") if b"scf.while" in text else ""

    def _describes(self, ttir: bytes, code: bytes) -> bool:
        if self._kernel.isascii() and f"@{self._kernel}(".encode() not in ttir:
            return False
        # Many kernels are simply called `kernel`.
        # Only the first file named is the kernel's own: the code from any other may have been folded away.
        end = ttir.find(b'.py":')
        name = ttir[ttir.rfind(b'"', 0, end) + 1 : end].rpartition(b"/")[2] if end >= 0 else b""
        return not _PLAIN_NAME.fullmatch(name) or code.rfind(name + b".py") >= 0 or b'.py"' not in code

    def metadata(self) -> dict[str, object]:
        for stem in self._stems:
            try:
                metadata = json.loads(_read_beside(f"{stem}.json"))
            except (ValueError, RecursionError):
                continue
            if isinstance(metadata, dict):
                return metadata
        return {}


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
    from . import assembly

    text = data.decode("utf-8", "surrogateescape")
    beside = _Neighbours(source.path, assembly.kernel_name(text))
    findings = assembly.audit(text, beside.ttir(data), source.artifact, _was_repaired(beside.metadata()))
    return Outcome(source, findings, gap="assembly alone, on which only three of the rules run")


def _late_findings(source: Input) -> list[Finding]:
    """HCU's clang optimises the IR once more, and can make a loop irreducible that was not."""
    stem, suffix = os.path.splitext(source.path or "")
    data = _read_beside(stem + _ASSEMBLY_SUFFIX) if suffix == ".llir" and not source.is_named else b""
    if b"irr.guard" not in data:
        return []
    late = Input(stem + _ASSEMBLY_SUFFIX, os.path.splitext(source.artifact)[0] + _ASSEMBLY_SUFFIX)
    return [each for each in _audit_assembly(late, data).findings if each.rule == IRREDUCIBLE_LOOP.name]


def _audit_ir(source: Input, data: bytes, nvidia_as_ppu: bool) -> Outcome:
    module = llvm_ir.read(data)
    beside = _Neighbours(source.path, module.functions[module.kernels[0]].name)
    ttir = beside.ttir(data)
    original = beside.original() if ttir else ""
    vendor = module.vendor
    if (vendor == "nvidia" and nvidia_as_ppu) or (
        vendor in ("nvidia", "unknown") and _is_for_ppu(beside.metadata())
    ):
        vendor = "ppu"
    findings = rules.apply(module, ttir, source.artifact, vendor, False, original)
    if findings and _was_repaired(beside.metadata()):
        findings = rules.apply(module, ttir, source.artifact, vendor, True, original)
    loops = [loop for function in module.functions for loop in function.loops]
    if vendor == "amd" and loops and all(len(loop.entries) == 1 for loop in loops):
        findings += _late_findings(source)
    return Outcome(source, findings, gap=_ttir_gap(ttir))


def audit(source: Input, nvidia_as_ppu: bool = False) -> Outcome:
    try:
        data = _read(source.path)
        return _audit_assembly(source, data) if _is_assembly(data) else _audit_ir(source, data, nvidia_as_ppu)
    except (OSError, UnreadableIR) as error:
        return Outcome(source, [], failure=_cause(error))

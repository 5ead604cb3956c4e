"""Reads the bytes of a file, up to a limit, and tells LLVM IR from assembly."""

import io
import json
import os
import re

from ..finding import UnreadableIR

#: The most that is read of one file. LLVM needs about ten times as much memory to hold it.
MAX_BYTES = 64 << 20

_STARTS_AS_KERNEL = re.compile(rb"\s*(?:; ModuleID = |source_filename = |(?:\.text\s+)?\.amdgcn_target )")
_STARTS_AS_IR = re.compile(rb"^[ \t]*(?:; ModuleID|source_filename|target |define )", re.MULTILINE)
_ASSEMBLY = re.compile(rb"^[ \t]*(?:\.amdgcn_target|\.amdhsa_kernel|s_endpgm)\b", re.MULTILINE)


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UnreadableIR(f"it is larger than the limit of {MAX_BYTES >> 20} MiB")


def _as_text(data: bytes, errors: str = "strict") -> bytes:
    """UTF-8 with plain newlines, from UTF-8 or UTF-16. Windows shells write the latter when they redirect."""
    return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), errors).read().encode()


def read(path: str | None) -> bytes:
    """None is standard input."""
    with open(0 if path is None else path, "rb", buffering=0, closefd=path is not None) as stream:
        size = os.fstat(stream.fileno()).st_size
        check_size(size)
        # A pipe has no size. Asking a file for the limit would allocate that much each time.
        data = stream.readall() if size else io.BufferedReader(stream).read(MAX_BYTES + 1)
    check_size(len(data))
    if data.startswith(b"BC\xc0\xde"):
        raise UnreadableIR("it is binary LLVM bitcode: turn it into text with llvm-dis")
    try:
        return _as_text(data)
    except UnicodeDecodeError as error:
        raise UnreadableIR(
            f"it is binary, or text in neither UTF-8 nor UTF-16 ({error.reason} at byte {error.start})"
        ) from None


def cause(error: Exception) -> str:
    return (error.strerror if isinstance(error, OSError) else None) or str(error)


def starts_as_kernel(path: str) -> bool:
    try:
        with open(path, "rb") as stream:
            return bool(_STARTS_AS_KERNEL.match(_as_text(stream.read(128), "replace")))
    except OSError:
        return os.path.lexists(path)  # It may be one, and reading it gives the cause.


def is_assembly(data: bytes) -> bool:
    """Tells assembly from LLVM IR by content, and refuses what is neither."""
    if not data or data.isspace():
        raise UnreadableIR("it is empty")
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

"""Paths in compilers' output are strings of bytes, each with its own escapes."""

import re

_LETTERS = {b"n": b"\n", b"t": b"\t", b"r": b"\r", b"b": b"\b", b"f": b"\f"}
_ESCAPES = {16: re.compile(rb"\\(?:([0-9A-F]{2})|(.))"), 8: re.compile(rb"\\(?:([0-3][0-7]{2})|(.))")}


def unescape(literal: str, base: int) -> str:
    """MLIR writes a byte in base 16, an assembler in base 8."""

    def byte(escape: re.Match[bytes]) -> bytes:
        return bytes([int(escape[1], base)]) if escape[1] else _LETTERS.get(escape[2], escape[2])

    if "\\" not in literal:
        return literal
    data = _ESCAPES[base].sub(byte, literal.encode("utf-8", "surrogateescape"))
    return data.decode("utf-8", "surrogateescape")

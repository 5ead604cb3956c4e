"""Keeps a wide volatile load of bytes wide.

LLVM's AMDGPU backend has no register type for a vector of bytes. It reloads a plain one as words, but
splits a volatile one into a load for each byte, with a wait after each. So the load is retyped here.

Only the host knows a load's width, and only once it has lowered it, so this repair is made in LLVM
IR. It is an edit of single lines: printing the module with our LLVM would bring in syntax that an
older one, such as HCU's, cannot read.
"""

_AS_WORDS = {"<2 x i8>": "i16", "<4 x i8>": "i32", "<8 x i8>": "<2 x i32>", "<16 x i8>": "<4 x i32>"}
_LOAD = " = load volatile "


def widen(llir: str) -> str:
    if not any(_LOAD + bytes_type in llir for bytes_type in _AS_WORDS):
        return llir
    return "\n".join(_widen_line(line, number) for number, line in enumerate(llir.split("\n")))


def _widen_line(line: str, number: int) -> str:
    result, _, rest = line.partition(_LOAD)
    bytes_type, _, operands = rest.partition(", ")
    if not result.startswith("  %") or bytes_type not in _AS_WORDS:
        return line
    words, words_type = f"%words.{number}", _AS_WORDS[bytes_type]
    return (
        f"  {words}{_LOAD}{words_type}, {operands}\n{result} = bitcast {words_type} {words} to {bytes_type}"
    )

"""Finds the files that lie beside a kernel: its other stages, and its metadata."""

import os
import re

from ..finding import UnreadableIR
from .metadata import Metadata, parse
from .text import cause, read

#: A file's name that MLIR, LLVM and the assembler all spell alike.
_PLAIN_NAME = re.compile(rb"[\w .-]+")
#: Stands for a TTIR that ends before its kernel begins.
_CUT_SHORT = "module {"


def read_beside(path: str) -> bytes:
    """Empty if there is no such file."""
    try:
        return read(path) if os.path.isfile(path) else b""
    except (OSError, UnreadableIR) as error:
        raise UnreadableIR(f"{os.path.basename(path)} beside it cannot be read: {cause(error)}") from None


class Neighbours:
    """The other stages of one compilation. A renamed file finds them by its kernel's name."""

    def __init__(self, path: str | None, kernel: str) -> None:
        self._kernel = kernel
        self._stems = []
        if path is not None:
            by_name = os.path.join(os.path.dirname(path), os.path.basename(kernel[:150]))
            self._stems = list(dict.fromkeys([os.path.splitext(path)[0], path, by_name]))

    def ttir(self, code: bytes) -> str:
        for stem in self._stems:
            text = read_beside(f"{stem}.ttir")
            if not text and not os.path.exists(f"{stem}.ttir"):
                # Gluon has no TTIR, and its TTGIR is still as the source wrote it.
                text = read_beside(f"{stem}.ttgir")
            elif stem == self._stems[0] and b"tt.func" not in text and (not text or text.startswith(b"#loc")):
                return _CUT_SHORT
            if text and self._describes(text, code):
                self._stems = [stem, *self._stems]
                return text.decode()
        return ""

    def original(self) -> str:
        """What stood beside the TTIR before any pass, if it has a `while`."""
        text = read_beside(f"{self._stems[0]}.source")
        return text.decode() if b"scf.while" in text else ""

    def _describes(self, ttir: bytes, code: bytes) -> bool:
        if self._kernel.isascii() and f"@{self._kernel}(".encode() not in ttir:
            return False
        # Many kernels are simply called `kernel`.
        # Only the first file named is the kernel's own: the code from any other may have been folded away.
        end = ttir.find(b'.py":')
        name = ttir[ttir.rfind(b'"', 0, end) + 1 : end].rpartition(b"/")[2] if end >= 0 else b""
        return not _PLAIN_NAME.fullmatch(name) or code.rfind(name + b".py") >= 0 or b'.py"' not in code

    def metadata(self) -> Metadata:
        for path in (f"{stem}.json" for stem in self._stems):
            if os.path.isfile(path):
                found = parse(read_beside(path))
                return (
                    found._replace(damage=f"{os.path.basename(path)}: {found.damage}")
                    if found.damage
                    else found
                )
        return Metadata()

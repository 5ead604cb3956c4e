"""The host's printf, through which `tl.device_print` prints and a failed `tl.device_assert` says why."""

import re
import struct
import sys
from typing import NamedTuple

from ._launches import Place

_CONVERSION = re.compile(r"%([-+ #0]*\d{0,3}(?:\.\d{0,3})?)(hh|h|ll|l|z|j|t)?([diuxXocspfFeEgG%])")
_BITS = {None: 32, "hh": 8, "h": 16}
_PROGRAM = re.compile(r"pid \((\d{1,9}), (\d{1,9}), (\d{1,9})\)(?: idx \(\))?")
_ASSERTION = re.compile(r"device assertion failed: '(.*)', in .*? at (.*):(\d{1,9})\n", re.DOTALL)


class Assertion(NamedTuple):
    message: str
    #: None if the compiler did not know it.
    place: Place | None


class Console:
    """For one launch. Prints what the kernel prints, and keeps the assertions that failed."""

    def __init__(self) -> None:
        #: Each once, in the order in which they failed.
        self.assertions: dict[Assertion, None] = {}
        #: By workgroup. A kernel that traps may have said why.
        self.last_lines: dict[tuple[int, ...], str] = {}

    def __call__(self, packet: bytes) -> None:
        words = _Words(packet)
        to_stderr = words.number() & 1
        template = words.string()
        if to_stderr and (found := _ASSERTION.fullmatch(template)):
            line = int(found[3])
            self.assertions[Assertion(found[1], Place(found[2], line) if line else None)] = None
            return
        text = _CONVERSION.sub(words.convert, template)
        print(text, end="", file=sys.stderr if to_stderr else None)
        if found := _PROGRAM.match(text):
            self.last_lines[tuple(map(int, found.groups()))] = text[found.end() :].strip()


class _Words:
    """Reads a packet, in which every number and string takes a multiple of 8 bytes."""

    def __init__(self, packet: bytes) -> None:
        self._rest = packet

    def number(self) -> int:
        word, self._rest = self._rest[:8], self._rest[8:]
        return int.from_bytes(word, "little")

    def string(self) -> str:
        text = self._rest.partition(b"\0")[0]
        self._rest = self._rest[len(text) // 8 * 8 + 8 :]
        return text.decode(errors="replace")

    def convert(self, conversion: re.Match[str]) -> str:
        flags, length, letter = conversion.groups()
        if letter == "%" or not self._rest:
            return "%" if letter == "%" else conversion[0]
        if letter == "s":
            return f"%{flags}s" % self.string()
        word = self.number()
        if letter in "fFeEgG":
            return f"%{flags}{letter}" % struct.unpack("<d", word.to_bytes(8, "little"))
        if letter == "p":
            return f"%{flags}s" % hex(word)
        bits = 8 if letter == "c" else _BITS.get(length, 64)
        word %= 1 << bits
        if letter in "di" and word >> bits - 1:
            word -= 1 << bits
        return f"%{flags}{letter}" % word

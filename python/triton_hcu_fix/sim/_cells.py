"""Names an address as the kernel's author would: by an argument and an index."""

import ctypes
import re
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._support.terminal import printable
from ._arguments import Buffer

#: Further from every argument than this, an address is not a bad index but a bad pointer.
_FURTHEST = 1 << 40
_FLOATS = {"fp16": "<e", "fp32": "<f", "fp64": "<d"}


class _Pointer(NamedTuple):
    name: str
    #: Triton's name for the type of an element.
    element: str
    address: int
    #: The allocation that it points into.
    start: int
    end: int

    @property
    def item_size(self) -> int:
        bits = re.search(r"\d+", self.element)
        return max(int(bits[0]) // 8, 1) if bits else 1

    def index_of(self, address: int) -> int:
        return (address - self.address) // self.item_size

    def cell(self, address: int) -> str:
        return f"{printable(self.name)}[{self.index_of(address)}]"

    def decode_all(self, values: bytes) -> str:
        size = self.item_size
        return ", ".join(self._decode(values[at : at + size]) for at in range(0, len(values), size))

    def _decode(self, value: bytes) -> str:
        if self.element in _FLOATS:
            return f"{struct.unpack(_FLOATS[self.element], value)[0]:g}"
        if self.element.startswith(("fp", "bf")):
            return f"the bits {int.from_bytes(value, 'little'):#x}"
        return str(int.from_bytes(value, "little", signed=not self.element.startswith("u")))


class Cells:
    """The memory of one launch. An index counts elements from the pointer, whatever a tensor's shape."""

    def __init__(
        self,
        arguments: Sequence[tuple[str, str, Any]],
        slots: Sequence[tuple[int, int]],
        packed: bytes,
        buffers: Sequence[Buffer],
    ) -> None:
        self._buffers = buffers
        self._pointers = []
        for (name, kind, _), (offset, size) in zip(arguments, slots, strict=False):
            address = int.from_bytes(packed[offset : offset + size], "little")
            if kind.startswith("*") and address:
                start, end = self._allocation(address) or (address, address)
                self._pointers.append(_Pointer(name, kind.lstrip("*k"), address, start, end))

    def name(self, address: int) -> str:
        """Such as "flags[3]"."""
        if pointer := self._owner(address):
            return pointer.cell(address)
        if allocation := self._allocation(address):
            return f"byte {address - allocation[0]} of a tensor that is not an argument"
        return "the kernel's own data"

    def contents(self, address: int, seen: bytes) -> str:
        """The cells that a lane read, with their values, and what it saw if that was something else."""
        pointer = self._owner(address) or _Pointer("", f"i{8 * len(seen)}", address, 0, 0)
        _, end = self._allocation(address) or (0, address)
        count = min(len(seen), end - address) // pointer.item_size
        if not count:
            return self.name(address)
        now = ctypes.string_at(address, count * pointer.item_size)
        stale = f", though the wave read {pointer.decode_all(seen[: len(now)])}" * (not seen.startswith(now))
        cells = f" to {self.name(address + len(now) - 1)}, which hold" if count > 1 else ", which holds"
        return f"{self.name(address)}{cells} {pointer.decode_all(now)}{stale}"

    def nearest(self, address: int) -> str:
        """A clause about an address at which an access failed. Empty if no argument is near."""
        if pointer := self._owner(address):
            return f"that is {pointer.cell(address)}"
        if self._allocation(address):
            return f"that is {self.name(address)}"

        def distance(pointer: _Pointer) -> tuple[int, int]:
            return max(pointer.start - address, address - pointer.end), abs(address - pointer.address)

        pointer = min(self._pointers, key=distance, default=None)
        if not pointer or distance(pointer)[0] > _FURTHEST:
            return ""
        name = printable(pointer.name)
        bounds = f"{name}[{pointer.index_of(pointer.start)}] to {pointer.cell(pointer.end - 1)}"
        holds = f"holds {bounds}" if pointer.start < pointer.end else "is empty or unknown"
        return f"by the nearest argument that is {pointer.cell(address)}, and its buffer {holds}"

    def _allocation(self, address: int) -> tuple[int, int] | None:
        spans = ((start, start + size) for start, size, _ in self._buffers)
        return next((span for span in spans if span[0] <= address < span[1]), None)

    def _owner(self, address: int) -> _Pointer | None:
        """Of several views of one workspace, the last that starts at or before `address`."""
        owners = (each for each in self._pointers if each.start <= address < each.end)
        return min(
            owners, key=lambda each: (each.address > address, abs(address - each.address)), default=None
        )

"""Names an address as the kernel's author would: by an argument and an index."""

import ctypes
import re
import struct
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .._support.terminal import printable
from ._arguments import Buffer

#: Further from every argument than this, an address is not a bad index but a bad pointer.
_FURTHEST = 1 << 40
#: Flags lie in small tensors, and a copy of every large one would slow each launch.
_MOST_KEPT_BYTES = 2 << 20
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

    def decode(self, value: bytes) -> str:
        if len(value) != self.item_size:
            return f"the bits {int.from_bytes(value, 'little'):#x}"
        if self.element in _FLOATS:
            return f"{struct.unpack(_FLOATS[self.element], value)[0]:g}"
        if self.element.startswith(("fp", "bf")):
            return f"the bits {int.from_bytes(value, 'little'):#x}"
        return str(int.from_bytes(value, "little", signed=not self.element.startswith("u")))


def snapshot(buffers: Sequence[Buffer]) -> dict[int, bytes]:
    """The contents of the smallest writable buffers, by address."""
    kept, room = {}, _MOST_KEPT_BYTES
    for size, start in sorted(
        {(size, start) for start, size, is_writable in buffers if is_writable and start}
    ):
        if (room := room - size) < 0:
            break
        kept[start] = ctypes.string_at(start, size)
    return kept


class Cells:
    """The memory of one launch. An index counts elements from the pointer, whatever a tensor's shape."""

    def __init__(
        self,
        arguments: Sequence[tuple[str, str, Any]],
        slots: Sequence[tuple[int, int]],
        packed: bytes,
        buffers: Sequence[Buffer],
        before: Mapping[int, bytes],
    ) -> None:
        """`before` is a `snapshot` from the start of the launch."""
        self._buffers, self._before = buffers, before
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

    def elements(self, address: int, seen: bytes) -> dict[int, bytes]:
        """Splits what a lane read, and leaves out what a widened access read past its buffer."""
        size = self._typed(address, seen).item_size
        _, end = self._allocation(address) or (0, address)
        starts = range(0, min(len(seen), end - address) - size + 1, size)
        return {address + at: seen[at : at + size] for at in starts} or {address: seen}

    def value(self, address: int, element: bytes) -> str:
        return self._typed(address, element).decode(element)

    def holds(self, address: int, element: bytes) -> bool:
        return self._now(address, len(element)) == element

    def at_launch(self, address: int, size: int) -> bytes | None:
        """What these bytes held when the launch began, if that was kept."""
        kept = ((address - start, data) for start, data in self._before.items())
        return next((data[at : at + size] for at, data in kept if 0 <= at <= len(data) - size), None)

    def contents(self, address: int, seen: bytes) -> str:
        """The element that a lane read, with its value, and what the lane saw if that was something else."""
        seen = self.elements(address, seen)[address]
        if (now := self._now(address, len(seen))) is None:
            return self.name(address)
        text = f"{self.name(address)}, which holds {self.value(address, now)}"
        if seen != now:
            return f"{text}, though the wave read {self.value(address, seen)}"
        first = self.at_launch(address, len(seen))
        if first and any(first) and first != now:
            return f"{text} ({self.value(address, first)} when the launch began)"
        return text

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

    def _now(self, address: int, size: int) -> bytes | None:
        _, end = self._allocation(address) or (0, address)
        return ctypes.string_at(address, size) if address + size <= end else None

    def _typed(self, address: int, seen: bytes) -> _Pointer:
        """Memory that no argument points to is taken for integers as wide as the access."""
        return self._owner(address) or _Pointer("", f"i{8 * len(seen)}", address, 0, 0)

    def _allocation(self, address: int) -> tuple[int, int] | None:
        spans = ((start, start + size) for start, size, _ in self._buffers)
        return next((span for span in spans if span[0] <= address < span[1]), None)

    def _owner(self, address: int) -> _Pointer | None:
        """Of several views of one workspace, the last that starts at or before `address`."""
        owners = (each for each in self._pointers if each.start <= address < each.end)
        return min(
            owners, key=lambda each: (each.address > address, abs(address - each.address)), default=None
        )

"""Keeps a kernel's binaries apart by the way that they were compiled.

A `JITFunction` keeps them by device and never asks again what made them. Left alone it would serve one
chip's binary to another, a stock one as repaired, and any of ours to a real device 0.
"""

from collections.abc import Hashable, Iterator, MutableMapping
from typing import Any

from . import _driver


def kept_apart(attribute: str) -> property:
    """Stands in for the attribute that holds them, while a device is open."""

    def get(kernel: Any) -> _AsDeviceZero:
        return _AsDeviceZero(vars(kernel)[attribute], _driver.way_of_compiling())

    def put(kernel: Any, binaries: object) -> None:
        vars(kernel)[attribute] = binaries

    return property(get, put)


class _AsDeviceZero(MutableMapping[int, Any]):
    """One entry of Triton's `defaultdict`, seen as the only one."""

    def __init__(self, entries: dict[Hashable, Any], key: Hashable) -> None:
        self._entries = entries
        self._key = key

    def _key_of(self, device: object) -> Hashable:
        """Another driver may take the executor's place for one compile, with a device of its own."""
        return self._key if device == 0 else device

    def __getitem__(self, device: int) -> Any:
        return self._entries[self._key_of(device)]

    def __setitem__(self, device: int, entry: Any) -> None:
        self._entries[self._key_of(device)] = entry

    def __delitem__(self, device: int) -> None:
        del self._entries[self._key_of(device)]

    def __contains__(self, device: object) -> bool:
        return self._key_of(device) in self._entries

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return int(self._key in self._entries)

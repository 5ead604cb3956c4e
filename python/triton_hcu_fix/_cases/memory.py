"""Gives each launch of a case its own copy of the arguments, placed as a device's allocator would."""

import ctypes
from collections.abc import Callable, Mapping
from typing import Any, TypeGuard

import numpy as np

from ..sim.internal import allocation, convert

_ALIGNMENT = 256


def mapped(arguments: Mapping[str, Any], function: Callable[[np.ndarray], Any]) -> dict[str, Any]:
    """`function` applied to each array, be it an argument, in a tuple or in a table of pointers."""
    return {
        name: [convert(entry, function) for entry in value] if is_table(value) else convert(value, function)
        for name, value in arguments.items()
    }


def is_table(value: object) -> TypeGuard[list[np.ndarray | None]]:
    """A case writes a table of pointers as a list of arrays, with None for a null pointer."""
    return isinstance(value, list) and bool(value) and all(isinstance(x, np.ndarray | None) for x in value)


def pointees(arguments: Mapping[str, Any]) -> list[np.ndarray]:
    """The arrays that a kernel reaches through its tables."""
    return [entry for value in arguments.values() if is_table(value) for entry in value if entry is not None]


def tabulated(
    arguments: Mapping[str, Any], address: Callable[[np.ndarray], int] = lambda array: array.ctypes.data
) -> dict[str, Any]:
    """The arguments as the kernel takes them: each table is an `int64` array of addresses."""

    def table(entries: list[np.ndarray | None]) -> np.ndarray:
        addresses = np.array([0 if entry is None else address(entry) for entry in entries], np.uint64)
        return _aligned_copy(addresses.view(np.uint8)).view(np.int64)

    return {name: table(value) if is_table(value) else value for name, value in arguments.items()}


def locate(array: np.ndarray) -> tuple[np.ndarray, int]:
    """The bytes of the allocation that `array` is a view of, and the offset of its first element."""
    start, size = allocation(array)
    whole = np.frombuffer(memoryview((ctypes.c_uint8 * size).from_address(start)), np.uint8)
    return whole, array.ctypes.data - start


def copied(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Views of one allocation stay views of one allocation, at the same offsets."""
    copies: dict[int, np.ndarray] = {}

    def copy(array: np.ndarray) -> np.ndarray:
        if array.size == 0:
            return array
        whole, offset = locate(array)
        if whole.ctypes.data not in copies:
            copies[whole.ctypes.data] = _aligned_copy(whole)
        return np.ndarray(array.shape, array.dtype, copies[whole.ctypes.data], offset, array.strides)

    return mapped(arguments, copy)


def _aligned_copy(source: np.ndarray) -> np.ndarray:
    padded = bytearray(source.size + _ALIGNMENT)
    skip = -np.frombuffer(padded, np.uint8).ctypes.data % _ALIGNMENT
    # Through a memoryview, so that the padding does not count as part of the allocation.
    copy = np.frombuffer(memoryview(padded)[skip : skip + source.size], np.uint8)
    copy[:] = source
    return copy

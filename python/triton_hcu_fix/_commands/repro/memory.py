"""Gives each launch of a case its own copy of the arguments, placed as a device's allocator would."""

import ctypes
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ...sim._arguments import allocation, convert

_ALIGNMENT = 256


def mapped(arguments: Mapping[str, Any], function: Callable[[np.ndarray], Any]) -> dict[str, Any]:
    return {name: convert(value, function) for name, value in arguments.items()}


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

"""Turns a launch's Python arguments into the bytes and the buffers that the executor takes."""

import math
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ._errors import UsageError

#: Host address, bytes, and whether a kernel may write there.
Buffer = tuple[int, int, bool]

_FLOATS = {"fp16": "<e", "fp32": "<f", "f32": "<f", "fp64": "<d"}


class Array(np.ndarray):
    """A view of a NumPy array with the methods that Triton calls on a tensor."""

    def data_ptr(self) -> int:
        return int(self.ctypes.data)

    def ptr_range(self) -> int:
        return allocation(self)[1]

    def zero_(self) -> None:
        self[...] = 0

    def clone(self) -> "Array":
        return self.copy()

    def copy_(self, source: "Array") -> None:
        self[...] = source


def adapt(value: Any) -> Any:
    """`value` as Triton can take it. Anything that is not NumPy's stays as it is."""
    return convert(value, _as_tensor)


def _as_tensor(array: np.ndarray) -> Array:
    check_dtype(array)
    return array.view(Array)


def convert(value: Any, function: Callable[[np.ndarray], Any]) -> Any:
    """An argument with `function` applied to each array in it, and NumPy's scalars made Python's."""
    if isinstance(value, np.ndarray):
        return function(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, tuple):
        items = [convert(item, function) for item in value]
        if any(new is not old for new, old in zip(items, value, strict=True)):
            return type(value)(*items) if hasattr(value, "_fields") else tuple(items)
    return value


def check_dtype(array: np.ndarray) -> None:
    dtype = array.dtype
    known = dtype.kind in "biuf" or dtype.name.startswith(("bfloat16", "float8"))
    if not known or not dtype.isnative or dtype.itemsize > 8:
        raise UsageError(f"Triton has no type for an array of {dtype}")


def allocation(array: np.ndarray) -> tuple[int, int]:
    """The address and size of the memory that `array` is a view of."""
    owner, base = array, array.base
    while base is not None:
        if isinstance(base, np.ndarray):
            owner = base
        base = getattr(base, "base", None)
    start = int(owner.ctypes.data)
    if owner.size == 0:
        return start, 0
    reach = [(count - 1) * stride for count, stride in zip(owner.shape, owner.strides, strict=True)]
    return start + sum(min(step, 0) for step in reach), sum(map(abs, reach)) + owner.itemsize


def buffer_of(value: Any, name: str) -> Buffer:
    """The whole allocation behind a tensor: on a GPU, too, a kernel may reach past the view it is given."""
    if isinstance(value, np.ndarray):
        return (*allocation(value), value.flags.writeable)
    if hasattr(value, "untyped_storage") or hasattr(value, "nbytes"):
        storage = value.untyped_storage() if hasattr(value, "untyped_storage") else value
        if storage.device.type != "cpu":
            raise UsageError(f"{name} is on {storage.device}, but the executor takes CPU tensors")
        return storage.data_ptr(), storage.nbytes(), True
    if hasattr(value, "base"):  # triton.reinterpret
        return buffer_of(value.base, name)
    raise UsageError(f"{name} is a {type(value).__name__}, not a torch tensor or a NumPy array")


def flatten(
    names: Iterable[str], types: Iterable[Any], values: Iterable[Any]
) -> Iterator[tuple[str, str, Any]]:
    """The name, type and value of each argument that the machine code takes."""
    for name, kind, value in zip(names, types, values, strict=True):
        if isinstance(kind, tuple):
            yield from flatten((f"{name}[{index}]" for index in range(len(kind))), kind, value)
        elif kind.startswith("tensordesc"):
            yield name, "*", value.base
            yield from ((name, "i64", number) for number in _descriptor_fields(value))
        elif kind != "constexpr":
            yield name, kind, value


def _descriptor_fields(descriptor: Any) -> list[int]:
    """These chips have no descriptors, so Triton passes the parts, with the shape and strides twice."""
    flags = [descriptor.padding == "nan"] if hasattr(descriptor, "padding") else []
    if hasattr(descriptor, "round_f32_to_tf32"):
        flags.append(descriptor.round_f32_to_tf32)
    geometry = [*descriptor.shape, *descriptor.strides]
    return [*geometry, *flags, *geometry]


def pack(
    arguments: Sequence[tuple[str, str, Any]], slots: Sequence[tuple[int, int]], size: int
) -> tuple[bytes, list[Buffer]]:
    """Lays the arguments out in their slots. Slots beyond them are Triton's scratch pointers: null."""
    if len(arguments) > len(slots):
        raise UsageError(f"the launch has {len(arguments)} arguments, but the assembly takes {len(slots)}")
    packed, buffers = bytearray(size), []
    for (name, kind, value), (offset, width) in zip(arguments, slots, strict=False):
        if kind.startswith("*") and value is not None and not isinstance(value, int):
            value = adapt(value)
            buffers.append(buffer_of(value, f"argument {name}"))
            value = value.data_ptr()
        packed[offset : offset + width] = _encode(kind, value, width)
    return bytes(packed), buffers


def _encode(kind: str, value: Any, width: int) -> bytes:
    if kind == "bf16":  # Triton's launcher truncates.
        return _encode("fp32", value, 4)[2:]
    if kind in _FLOATS:
        try:
            return struct.pack(_FLOATS[kind], value)
        except OverflowError:
            return struct.pack(_FLOATS[kind], math.copysign(math.inf, value))
    return (int(value or 0) % (1 << 8 * width)).to_bytes(width, "little")

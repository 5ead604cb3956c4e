"""Fills the device's uninitialised memory with noise. The CPU's is often zeros, and a card's is not."""

import ctypes
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from .. import _driver

#: The rest of a larger allocation stays untouched, so a workspace that is hardly used takes no memory.
_MOST_BYTES = 256 << 20
_BLOCK_BYTES = 1 << 20
#: With these bits set in every byte, a number of any type is far from zero, and a float may be NaN.
_LARGE = 0x60
_ALLOCATORS = {"empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided"}
_RESIZERS = {"resize_", "resize_as_"}
_generators: "weakref.WeakKeyDictionary[Any, np.random.Generator]" = weakref.WeakKeyDictionary()


def after(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Calls one of torch's functions for the device, and fills what that leaves uninitialised."""
    name = str(getattr(function, "__name__", "")).partition(".")[0]
    is_new = name == "new" and all(isinstance(each, int | torch.Size) for each in args[1:])
    if name in _RESIZERS and args:
        start = _size(args[0])
    elif name in _ALLOCATORS or is_new:
        start = _size(kwargs.get("out"))
    else:
        return function(*args, **kwargs)
    return _filled(function(*args, **kwargs), start)


def filling(allocate: Callable[..., Any]) -> Callable[..., Any]:
    """For a function that allocates without asking the mode."""
    return lambda *args: _filled(allocate(*args), 0) if _driver.opened else allocate(*args)


def _size(tensor: Any) -> int:
    """The bytes of its memory. Sparse, meta and traced tensors have none that a kernel could read."""
    with torch._C.DisableTorchFunction():
        if type(tensor) is not torch.Tensor or not tensor.is_cpu or tensor.layout is not torch.strided:
            return 0
        if torch._is_functional_tensor(tensor) or torch._C._functorch.is_functorch_wrapped_tensor(tensor):
            return 0
        return int(tensor.untyped_storage().nbytes())


def _filled(tensor: Any, start: int) -> Any:
    end = min(_size(tensor), start + _MOST_BYTES)
    if start >= end:
        return tensor
    device = _driver.current()
    if device not in _generators:
        _generators[device] = np.random.default_rng(device.seed)
    block = np.frombuffer(_generators[device].bytes(min(end - start, _BLOCK_BYTES)), np.uint8)
    with torch._C.DisableTorchFunction():
        block = block & np.uint8(1) if tensor.dtype is torch.bool else block | np.uint8(_LARGE)
        address = tensor.untyped_storage().data_ptr()
    for offset in range(start, end, _BLOCK_BYTES):
        ctypes.memmove(address + offset, block.ctypes.data, min(_BLOCK_BYTES, end - offset))
    return tensor

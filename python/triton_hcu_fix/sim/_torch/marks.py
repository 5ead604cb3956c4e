"""Which side a tensor is on. All are CPU tensors, so a mark on the storage says it, and views share it."""

import contextlib
import enum
from collections.abc import Iterable, Iterator
from typing import Any

import torch

CPU, CUDA = torch.device("cpu"), torch.device("cuda", 0)
_MARK = "side_of_executor"


class Side(enum.Enum):
    DEVICE = enum.auto()
    HOST = enum.auto()
    #: On the host, where a kernel can reach it.
    PINNED = enum.auto()


def side(tensor: Any) -> Side | None:
    """None means the host too, unless the tensor turns out to have been made by work on the device."""
    return getattr(_holder(tensor), _MARK, None)


def on_device(tensor: Any) -> bool:
    return side(tensor) is Side.DEVICE


def claim(values: Iterable[Any], where: Side = Side.DEVICE) -> None:
    """Marks the tensors among `values` that have no side yet."""
    for holder in map(_holder, tensors(values)):
        if holder is not None and not hasattr(holder, _MARK):
            setattr(holder, _MARK, where)


def place_storage(storage: Any) -> None:
    setattr(storage, _MARK, Side.DEVICE)


def holds_device_memory(storage: Any) -> bool:
    return getattr(storage, _MARK, None) is Side.DEVICE


def tensors(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, torch.Tensor):
            yield value
        elif isinstance(value, list | tuple) and value and not isinstance(value[0], float):
            yield from tensors(value)


def is_cuda(device: object) -> bool:
    if isinstance(device, int) and not isinstance(device, bool):
        device = f"cuda:{device}"
    if not isinstance(device, str | torch.device):
        return False
    kind, _, index = str(device).partition(":")
    if kind == "cuda" and index not in ("", "0"):
        raise RuntimeError(f"invalid device ordinal: there is one simulated device, and no {device}")
    return kind == "cuda"


def _holder(tensor: Any) -> Any:
    """What bears the mark: the tensor itself if it is sparse, and nothing if it has no memory of its own."""
    with torch._C.DisableTorchFunction(), contextlib.suppress(RuntimeError):
        while torch._C._functorch.is_functorch_wrapped_tensor(tensor):
            tensor = torch._C._functorch.get_unwrapped(tensor)
        if tensor.is_cpu:
            return tensor.untyped_storage() if tensor.layout is torch.strided else tensor
    return None

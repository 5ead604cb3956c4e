"""What a card refuses and the executor can do, since all its memory is the host's. `run` warns of each."""

import contextlib
import functools
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import torch
import triton

from ..._support.terminal import printable
from . import generators, marks, tracing

_enabled = False
#: Beside the pointwise ones.
_ON_ONE_DEVICE = {
    *("addmm", "baddbmm", "bmm", "dot", "einsum", "linear", "matmul", "mm", "mv", "cat", "stack"),
    *("embedding", "embedding_bag", "gather", "index_add", "index_select", "scatter", "scatter_add"),
    *("conv1d", "conv2d", "conv3d", "batch_norm", "layer_norm", "cross_entropy"),
}
_LIBRARIES = tuple(
    os.path.dirname(file or "") + os.sep
    for file in (torch.__file__, triton.__file__, sys.modules[__name__.partition(".")[0]].__file__)
)


@contextlib.contextmanager
def warning_of_lenience(is_wanted: bool = True) -> Iterator[None]:
    global _enabled
    before, _enabled = _enabled, is_wanted
    try:
        yield
    finally:
        _enabled = before


def check_launch(kernel: str, arguments: Sequence[tuple[str, str, Any]]) -> None:
    if tracing.graph.side or not _enabled:
        return
    for name, _, value in arguments:
        # `triton.reinterpret` wraps a tensor.
        for tensor in marks.tensors(
            [value if isinstance(value, torch.Tensor) else getattr(value, "base", 0)]
        ):
            # An empty tensor's pointer is null, which a launch takes.
            if marks.side(tensor) in (None, marks.Side.HOST) and tensor.numel():
                _warn(f"argument {name} of {kernel} is a host tensor, which a real launch refuses")


def check_operation(function: Any, inputs: Sequence[Any], args: Sequence[Any], generator: object) -> None:
    """For an operation on the device."""
    if not _enabled:
        return
    name = getattr(function, "__name__", "")
    if name in ("numpy", "__array__"):
        _warn("NumPy is given a tensor on the device, which a card refuses: call .cpu() first")
    elif isinstance(generator, torch._C.Generator) and not isinstance(generator, generators.Philox):
        _warn(f"{name} is given a generator of the host for work on the device, which a card refuses")
    elif name in ("__getitem__", "__setitem__"):
        indices = marks.tensors(args[1:2])
        if _is_host_array(args[0]) and any(marks.on_device(each) and each.dim() for each in indices):
            _warn("a host tensor is indexed by a tensor on the device, which a card refuses")
    elif len(inputs) > 1 and any(map(_is_host_array, inputs)) and _needs_one_device(name.strip("_")):
        _warn(f"{name} is given tensors on both the host and the device, which a card refuses")


def _is_host_array(tensor: Any) -> bool:
    """A card takes a tensor with no dimensions from the host, as a number."""
    return marks.side(tensor) in (marks.Side.HOST, marks.Side.PINNED) and tensor.dim() > 0


@functools.cache
def _needs_one_device(name: str) -> bool:
    if name in _ON_ONE_DEVICE:
        return True
    packet = getattr(torch.ops.aten, name, None)
    if not isinstance(packet, torch._ops.OpOverloadPacket) or name == "copy":
        return False
    return any(torch.Tag.pointwise in getattr(packet, each).tags for each in packet)


def _warn(message: str) -> None:
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_LIBRARIES):
        frame, level = frame.f_back, level + 1
    warnings.warn(f"triton-hcu-fix: {printable(message)}", RuntimeWarning, stacklevel=level)

"""Makes torch's "cuda" device mean the executor, whose memory is the CPU's.

Tensors stay ordinary CPU tensors. A mark on the storage says which are "on the device", so that they
answer `.device` and `.is_cuda` as a program expects, and so that `.cuda()` and `.cpu()` copy exactly
when they would on a GPU. Operations pass the mark on. Mixing the two kinds is not refused.
"""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import serialization
from torch.autograd.function import BackwardCFunction
from torch.overrides import TorchFunctionMode
from torch.utils import _device as default_device

from .. import _driver, _hooks
from .._patches import patched
from . import cuda_api

_CPU, _CUDA = torch.device("cpu"), torch.device("cuda", 0)
_MARK = "on_executor"
_Tensor = torch.Tensor
_ANSWERS = {
    _Tensor.device.__get__: _CUDA,
    _Tensor.is_cuda.__get__: True,
    _Tensor.is_cpu.__get__: False,
    _Tensor.get_device: 0,
}


@contextlib.contextmanager
def redirected() -> Iterator[None]:
    with (
        cuda_api.simulated(),
        patched(torch, Generator=_Generator),
        patched(serialization, default_restore_location=_restoring(serialization.default_restore_location)),
        patched(threading.Thread, start=_starting_in_mode(threading.Thread.start)),
        patched(BackwardCFunction, apply=_backward_in_mode(BackwardCFunction.apply)),
        patched(default_device.DeviceContext, __torch_function__=_with_default_device),
        _Mode(),
    ):
        yield


class _Mode(TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return _call(function, args, dict(kwargs or {}))


def _call(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if function in _ANSWERS:
        return _ANSWERS[function] if _on_device(args[0]) else function(*args, **kwargs)
    if function in (_Tensor.cuda, _Tensor.cpu):
        return _moved(args[0], args[0], function is _Tensor.cuda)
    if function in (_Tensor.to, _Tensor.type_as):
        return _to(*args, **kwargs)
    if function is _Tensor.pin_memory:
        return args[0].clone()
    if function is _Tensor.record_stream:
        return None
    if function is _Tensor.data_ptr and _on_device(args[0]) and not _hooks.launching.get():
        _driver.addressed[id(args[0].untyped_storage())] = args[0].untyped_storage()
    return _operation(function, args, kwargs)


def _operation(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    kwargs.pop("pin_memory", None)
    inputs = list(_tensors([*args, *kwargs.values()]))
    where = kwargs.get("device")
    to_device = any(map(_on_device, inputs)) if where is None else _is_cuda(where)
    if where is not None and to_device:
        kwargs["device"] = _CPU
    result = function(*args, **kwargs)
    if where is not None and function in (torch.as_tensor, torch.asarray):
        # These share the memory of what they are given, which a GPU cannot.
        source = args[0] if args else None
        return _moved(source if isinstance(source, _Tensor) else None, result, to_device)
    if to_device:
        # What an operation hands back from among its inputs, as `host.copy_(x)` does, stays where it is.
        _mark(tensor for tensor in _tensors([result]) if not any(tensor is given for given in inputs))
    return result


def _to(tensor: Any, *args: Any, **kwargs: Any) -> Any:
    if "other" in kwargs:
        args = (kwargs.pop("other"), *args)
    first = args[0] if args else None
    if isinstance(first, _Tensor):
        to_device = _on_device(first)
    elif first is None or isinstance(first, torch.dtype):
        where = kwargs.get("device")
        to_device = _on_device(tensor) if where is None else _is_cuda(where)
    elif (to_device := _is_cuda(first)) and args:
        args = (_CPU, *args[1:])
    if _is_cuda(kwargs.get("device")):
        kwargs["device"] = _CPU
    return _moved(tensor, tensor.to(*args, **kwargs), to_device)


def _moved(source: Any, result: Any, to_device: bool) -> Any:
    """`result`, on the side asked for. It shares memory with `source` only if that was there already."""
    if (source is None or result is source) and _on_device(result) != to_device:
        result = result.clone()
    if to_device:
        _mark([result])
    return result


def _is_cuda(device: object) -> bool:
    if isinstance(device, str | torch.device):
        return str(device).partition(":")[0] == "cuda"
    return isinstance(device, int) and not isinstance(device, bool)


def _storage(tensor: Any) -> Any:
    """None for the kinds of tensor that have no plain memory, which no kernel can take."""
    with torch._C.DisableTorchFunction(), contextlib.suppress(RuntimeError):
        return tensor.untyped_storage() if tensor.is_cpu else None
    return None


def _on_device(tensor: Any) -> bool:
    return hasattr(_storage(tensor), _MARK)


def _mark(tensors: Any) -> None:
    for storage in map(_storage, tensors):
        if storage is not None:
            setattr(storage, _MARK, True)


def _tensors(values: Any) -> Iterator[Any]:
    for value in values:
        if isinstance(value, _Tensor):
            yield value
        elif isinstance(value, list | tuple) and value and not isinstance(value[0], float):
            yield from _tensors(value)


def _with_default_device(context: Any, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
    """`torch.set_default_device` is a mode too, and one that runs after ours."""
    kwargs = dict(kwargs or {})
    if function in default_device._device_constructors() and kwargs.get("device") is None:
        return _call(function, args, {**kwargs, "device": context.device})
    return function(*args, **kwargs)


def _restoring(restore: Callable[[Any, str], Any]) -> Callable[[Any, str], Any]:
    """For `torch.load`, of tensors that were saved from a GPU or are mapped to one."""

    def wrapper(storage: Any, location: str) -> Any:
        if not _is_cuda(location):
            return restore(storage, location)
        setattr(storage, _MARK, True)
        return storage

    return wrapper


def _starting_in_mode(start: Callable[[Any], None]) -> Callable[[Any], None]:
    """A mode belongs to one thread."""

    @functools.wraps(start)
    def wrapper(thread: Any) -> None:
        run = thread.run

        def run_in_mode() -> None:
            with _Mode():
                run()

        thread.run = run_in_mode
        start(thread)

    return wrapper


def _backward_in_mode(apply: Callable[..., Any]) -> Callable[..., Any]:
    """Autograd runs outside the mode, but a custom `backward` allocates and launches like any code."""

    @functools.wraps(apply)
    def wrapper(context: Any, *gradients: Any) -> Any:
        _mark(_tensors(gradients))
        with _Mode():
            return apply(context, *gradients)

    return wrapper


class _AnyGenerator(type(torch.Generator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, torch._C.Generator)


class _Generator(metaclass=_AnyGenerator):
    def __new__(cls, device: object = "cpu") -> Any:
        return torch._C.Generator(_CPU if _is_cuda(device) else device)

"""The torch function mode that sees each of the program's calls, and decides which side runs it.

Tensors on the device answer `.device` and `.is_cuda` as a program expects, `.cuda()` and `.cpu()` copy
exactly when they would on a GPU, and operations pass the side on to their results.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.overrides import TorchFunctionMode, _get_current_function_mode_stack

from .. import _driver, _interception
from . import keys, lenience, marks, noise, registrations, tracing
from .marks import CPU, CUDA, Side

_Tensor = torch.Tensor
_ANSWERS = {
    _Tensor.device.__get__: CUDA,
    _Tensor.is_cuda.__get__: True,
    _Tensor.is_cpu.__get__: False,
    _Tensor.get_device: 0,
}
#: In the metadata of an autograd node that copies from one side to the other: whether its source is on
#: the device.
CROSSING = "crosses from the executor"


class Mode(TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if torch.compiler.is_dynamo_compiling():  # Dynamo is reading this, not running it.
            return function(*args, **(kwargs or {}))
        return tracing.untraced(call, function, args, dict(kwargs or {}))


def entered() -> contextlib.AbstractContextManager[Any]:
    """A mode belongs to one thread, and torch leaves it for the length of each call that it handles."""
    if any(isinstance(mode, Mode) for mode in _get_current_function_mode_stack()):
        return contextlib.nullcontext()
    return Mode()


@contextlib.contextmanager
def calling_back(values: Any) -> Iterator[None]:
    """Surrounds the program's own code, when work on the device calls it with `values`."""
    marks.claim(values)
    with keys.switched(False), tracing.in_graph(None), torch._C._EnableTorchFunction(), entered():
        yield


def call(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if function in _ANSWERS:
        return _ANSWERS[function] if marks.on_device(args[0]) else function(*args, **kwargs)
    if function in _METHODS:
        return _METHODS[function](*args, **kwargs)
    if function is _Tensor.data_ptr and marks.on_device(args[0]) and not _interception.launching.get():
        _driver.addressed[id(args[0].untyped_storage())] = args[0].untyped_storage()
    return operation(function, args, kwargs)


def operation(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    pinned = kwargs.pop("pin_memory", None)
    inputs = list(marks.tensors([*args, *kwargs.values()]))
    if in_graph := tracing.graph.side is Side.DEVICE:
        marks.claim(inputs)
    foreign = registrations.foreign_overload(function, args, kwargs)
    where = kwargs.get("device")
    if foreign and any(isinstance(value, torch.device) and marks.is_cuda(value) for value in args):
        args, where = tuple(CPU if isinstance(value, torch.device) else value for value in args), CUDA
    to_device = any(map(marks.on_device, inputs)) if where is None else marks.is_cuda(where)
    to_device = to_device or in_graph
    if to_device:
        if kwargs.get("device") is not None and marks.is_cuda(where):
            kwargs["device"] = CPU
        # What is on the host stays there, even if the operation hands it back, as `host.copy_(x)` does.
        marks.claim(inputs, Side.HOST)
        lenience.check_operation(function, inputs, args, kwargs.get("generator"))
        registrations.check_routable(function, foreign, inputs)
    # Fake tensors have no memory for a kernel to work on.
    faked = torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.FAKE)
    with keys.switched(to_device and not faked):
        if foreign and to_device:
            # Its kernels are the program's own code, so the mode must stay on. This call does not ask it.
            with tracing.in_graph(None), entered():
                result = torch._C._dispatch_call_boxed(foreign._handle, *args, **kwargs)
        elif to_device and not faked:
            result = noise.after(function, args, kwargs)
        else:
            result = function(*args, **kwargs)
    if where is not None and function in (torch.as_tensor, torch.asarray):
        # These share the memory of what they are given, which a GPU cannot.
        source = args[0] if args else None
        return _moved(source if isinstance(source, _Tensor) else None, result, to_device)
    if to_device or pinned:
        marks.claim([result], Side.DEVICE if to_device else Side.PINNED)
    return result


def _to(tensor: Any, *args: Any, **kwargs: Any) -> Any:
    if "other" in kwargs:
        args = (kwargs.pop("other"), *args)
    first = args[0] if args else None
    if isinstance(first, _Tensor):
        to_device = marks.on_device(first)
    elif first is None or isinstance(first, torch.dtype):
        where = kwargs.get("device")
        to_device = marks.on_device(tensor) if where is None else marks.is_cuda(where)
    elif (to_device := marks.is_cuda(first)) and args:
        args = (CPU, *args[1:])
    if marks.is_cuda(kwargs.get("device")):
        kwargs["device"] = CPU
    with keys.switched(to_device and marks.on_device(tensor)):
        result = tensor.to(*args, **kwargs)
    return _moved(tensor, result, to_device)


def _moved(source: Any, result: Any, to_device: bool) -> Any:
    """`result`, on the side asked for. It shares memory with `source` only if that was there already."""
    if (source is None or result is source) and marks.on_device(result) != to_device:
        result = _copy(result)
    if source is not None and result.grad_fn and marks.on_device(source) != to_device:
        result.grad_fn.metadata[CROSSING] = not to_device
        result.grad_fn.register_prehook(functools.partial(_moved_back, not to_device))
    if result is not source:
        marks.claim([result], Side.DEVICE if to_device else Side.HOST)
    return result


def _moved_back(to_device: bool, gradients: tuple[Any, ...]) -> tuple[Any, ...]:
    copies = tuple(gradient if gradient is None else _copy(gradient) for gradient in gradients)
    marks.claim(copies, Side.DEVICE if to_device else Side.HOST)
    return copies


def _copy(tensor: Any) -> Any:
    with keys.switched(False), torch._C.DisableTorchFunction():
        return tensor.clone()


def _is_pinned(tensor: Any, device: object = None) -> bool:
    return marks.side(tensor) is Side.PINNED


def _pin(tensor: Any, device: object = None) -> Any:
    if not _is_pinned(tensor):
        tensor = _copy(tensor)
        marks.claim([tensor], Side.PINNED)
    return tensor


def _register_hook(tensor: Any, hook: Callable[[Any], Any]) -> Any:
    def called_back(gradient: Any) -> Any:
        with calling_back([gradient]):
            return hook(gradient)

    return tensor.register_hook(called_back if marks.on_device(tensor) else hook)


def _cuda(tensor: Any, device: object = None, *args: Any, **kwargs: Any) -> Any:
    return _moved(tensor, tensor, device is None or marks.is_cuda(device))


def _cpu(tensor: Any, *args: Any, **kwargs: Any) -> Any:
    return _moved(tensor, tensor, False)


_METHODS: dict[Any, Callable[..., Any]] = {
    _Tensor.cuda: _cuda,
    _Tensor.cpu: _cpu,
    _Tensor.to: _to,
    _Tensor.type_as: _to,
    _Tensor.pin_memory: _pin,
    _Tensor.is_pinned: _is_pinned,
    _Tensor.register_hook: _register_hook,
}

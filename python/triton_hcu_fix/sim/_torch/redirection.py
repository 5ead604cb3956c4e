"""Puts the imitation in place. Like Triton's driver it is process-wide, until the last device closes."""

import contextlib
import functools
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import overrides, serialization
from torch.utils import _device as default_device
from torch.utils._pytree import tree_leaves

from ..._plugin import hook
from .._patches import patched
from . import autocast, backward, cuda_api, generators, keys, marks, mode, operators, precision

#: The releases on which the tests of this imitation have passed.
_TESTED = ("2.4", "2.10", "2.13")

_lock = threading.RLock()
_installed = contextlib.ExitStack()
_users = 0
_dynamo_is_prepared = False


@contextlib.contextmanager
def redirected() -> Iterator[None]:
    global _users, _dynamo_is_prepared
    with _lock:
        if not _users:
            _install()
        _users += 1
    try:
        hook.after_import(["torch._dynamo"], _prepare_dynamo)
        with mode.entered():
            yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _installed.close()
                _dynamo_is_prepared = False


def _install() -> None:
    if ".".join(torch.__version__.split(".")[:2]) not in _TESTED:
        message = (
            "triton-hcu-fix: the simulated device leans on torch's internals, and is not tested with torch "
            f"{torch.__version__}. If torch misbehaves on it, use one of {', '.join(_TESTED)}"
        )
        warnings.warn(message, RuntimeWarning, stacklevel=1)
    _register_own_kernels()
    with contextlib.ExitStack() as context:
        for part in (
            cuda_api.simulated(),
            keys.hidden_from_python(),
            operators.routed(),
            backward.sided(),
            patched(
                serialization,
                default_restore_location=_restoring(serialization.default_restore_location),
                location_tag=_tagging(serialization.location_tag),
            ),
            patched(threading.Thread, start=_starting_in_mode(threading.Thread.start)),
            patched(default_device.DeviceContext, __torch_function__=_with_default_device),
            patched(torch._C.ScriptFunction, __call__=_as_operation(torch._C.ScriptFunction.__call__)),
            patched(torch._C.ScriptMethod, __call__=_as_operation(torch._C.ScriptMethod.__call__)),
        ):
            context.enter_context(part)
        _installed.push(context.pop_all())


def _prepare_dynamo() -> None:
    global _dynamo_is_prepared
    with _lock:
        if _users:
            from . import dynamo

            if not _dynamo_is_prepared:
                _installed.enter_context(dynamo.for_executor())
                _dynamo_is_prepared = True
            dynamo.forget_other_devices()


@functools.cache
def _register_own_kernels() -> None:
    """They stay, since nothing reaches them once the mode is gone."""
    autocast.register()
    generators.register()
    operators.register_composites()
    precision.register()


def _with_default_device(context: Any, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
    """`torch.set_default_device` is a mode too, and one that runs after ours."""
    kwargs = dict(kwargs or {})
    if function in default_device._device_constructors() and kwargs.get("device") is None:
        return mode.call(function, args, {**kwargs, "device": context.device})
    return function(*args, **kwargs)


def _as_operation(call: Callable[..., Any]) -> Callable[..., Any]:
    """TorchScript's interpreter asks no mode. So the mode gets the whole call, as one of its tensors."""

    def wrapper(script: Any, /, *args: Any, **kwargs: Any) -> Any:
        results = []

        def scripted(*inputs: Any) -> Any:
            results.append(call(script, *args, **kwargs))
            return tree_leaves(results)

        if not torch._C._is_torch_function_mode_enabled():
            return call(script, *args, **kwargs)
        overrides.handle_torch_function(scripted, (), *tree_leaves((args, kwargs)))
        return results[0]

    return wrapper


def _tagging(tag: Callable[[Any], str]) -> Callable[[Any], str]:
    """For `torch.save`. A tensor that came back on the host would pass every override by."""
    return lambda storage: str(marks.CUDA) if marks.holds_device_memory(storage) else tag(storage)


def _restoring(restore: Callable[[Any, str], Any]) -> Callable[[Any, str], Any]:
    """For `torch.load`, of tensors that were saved from a GPU or are mapped to one."""

    def wrapper(storage: Any, location: str) -> Any:
        if not str(location).startswith("cuda"):
            return restore(storage, location)
        marks.place_storage(storage)
        return storage

    return wrapper


def _starting_in_mode(start: Callable[[Any], None]) -> Callable[[Any], None]:
    @functools.wraps(start)
    def wrapper(thread: Any) -> None:
        run = thread.run

        def run_in_mode() -> None:
            with mode.entered():
                run()

        thread.run = run_in_mode
        start(thread)

    return wrapper

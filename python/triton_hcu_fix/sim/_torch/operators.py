"""Runs the kernels that Python code registers for CUDA, by giving each a twin at one of our keys."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch._C import DispatchKey, DispatchKeySet

from .._patches import patched
from . import keys, marks, mode, registrations

#: Each key at which a library registers for a card, and the one of ours that stands in for it.
_TWINS = {"CUDA": keys.BACKEND, "AutogradCUDA": keys.AUTOGRAD, "AutocastCUDA": keys.AUTOCAST}
#: Only a card's `scaled_dot_product_attention` reaches these, and by rules that depend on the card.
_ATTENTIONS = (
    "aten::_efficient_attention_forward",
    "aten::_flash_attention_forward",
    "aten::_scaled_dot_product_efficient_attention",
    "aten::_scaled_dot_product_flash_attention",
)


@contextlib.contextmanager
def routed() -> Iterator[None]:
    library, overload = torch.library.Library, torch._ops.OpOverload
    with contextlib.ExitStack() as context:
        for name, key in registrations.from_python():
            if _twin_key(name, key) and registrations.origin(name, key):
                own = library(name.partition("::")[0], "IMPL")
                context.callback(own._destroy)
                _add_twin(own, name, key, _earlier_kernel(name, key))
        context.enter_context(patched(library, impl=_with_twin(library.impl)))
        context.enter_context(patched(overload, redispatch=_redispatching(overload.redispatch)))
        if hasattr(torch.library, "get_kernel"):
            context.enter_context(patched(torch.library, get_kernel=_cpu_for_cuda(torch.library.get_kernel)))
        yield


def register_composites() -> None:
    """torch's composites that ask whether a tensor is on a card, and then call another operator."""

    def dropout(operator: Any, keyset: Any, tensor: Any, p: float, train: bool) -> Any:
        if train and 0 < p < 1 and tensor.numel():
            return torch.native_dropout(tensor, p, train)[0]
        return operator.redispatch(keys.below(keyset, keys.AUTOGRAD), tensor, p, train)

    def attention(operator: Any, keyset: Any, *args: Any, **kwargs: Any) -> Any:
        for name in filter(registrations.origin, _ATTENTIONS):
            registrations.refuse(operator.name(), f"a card may choose your {name}, so call that itself")
        return operator.redispatch(keys.below(keyset, keys.AUTOGRAD), *args, **kwargs)

    keys.register_own("aten::dropout", keys.AUTOGRAD, dropout)
    keys.register_own("aten::scaled_dot_product_attention", keys.AUTOGRAD, attention)


def _with_twin(impl: Callable[..., None]) -> Callable[..., None]:
    """The twin goes into the same library, so it lives exactly as long."""

    @functools.wraps(impl)
    def wrapper(library: Any, op_name: Any, fn: Any, dispatch_key: str = "", **options: Any) -> None:
        impl(library, op_name, fn, dispatch_key, **options)
        name = op_name if isinstance(op_name, str) else op_name.name()
        name, key = f"{library.ns}::{name.rpartition('::')[2]}", dispatch_key or library.dispatch_key
        if _twin_key(name, key) and fn is not torch.library.fallthrough_kernel:
            takes_keyset = options.get("with_keyset", False)
            _add_twin(library, name, key, fn if takes_keyset else lambda _, /, *a, **k: fn(*a, **k))

    return wrapper


def _twin_key(name: str, key: str) -> str | None:
    # The CPU would find a kernel for all devices too, but run it outside the mode.
    return keys.AUTOGRAD if key == "Autograd" and name.startswith("aten::") else _TWINS.get(key)


def _add_twin(library: Any, name: str, key: str, kernel: Callable[..., Any]) -> None:
    twin_key = _twin_key(name, key)
    assert twin_key

    def twin(keyset: Any, /, *args: Any, **kwargs: Any) -> Any:
        # Above the tracer's key, a trace would hold the kernel's allocations and not its launches.
        if twin_key != keys.AUTOCAST and torch._C._get_tracing_state():
            registrations.refuse(name, "torch.jit.trace cannot record this override")
        args = tuple(map(_as_cuda, args))
        kwargs = {keyword: _as_cuda(value) for keyword, value in kwargs.items()}
        with mode.calling_back([*args, *kwargs.values()]):
            return kernel(keyset, *args, **kwargs)

    keys.register(library, name, twin_key, twin)
    if key == "CUDA" and _never_reaches_backend(name):
        keys.register(library, name, keys.AUTOGRAD, twin)


def _as_cuda(value: Any) -> Any:
    return marks.CUDA if isinstance(value, torch.device) and value == marks.CPU else value


def _never_reaches_backend(name: str) -> bool:
    """The CPU's autograd takes a composite apart, and BackendSelect sends a factory straight to the CPU."""
    try:
        arguments = keys.schema(name).arguments
    except RuntimeError:  # torch takes a kernel for an operator that is defined later, or never.
        return False
    has_kernel = functools.partial(torch._C._dispatch_has_kernel_for_dispatch_key, name)
    if any(map(has_kernel, ("Autograd", "AutogradCUDA"))) and has_kernel("CompositeImplicitAutograd"):
        return False
    takes_tensors = any("Tensor" in str(each.type) for each in arguments)
    return bool(has_kernel("CompositeImplicitAutograd")) or not takes_tensors


def _earlier_kernel(name: str, key: str) -> Callable[..., Any]:
    """A kernel that was registered before the device opened. Only the dispatcher still has the function."""
    own = getattr(DispatchKey, "AutogradCUDA" if key == "Autograd" else key)

    def kernel(keyset: Any, /, *args: Any, **kwargs: Any) -> Any:
        operator = keys.operator(name)
        if not registrations.origin(name, key):  # Its library has been destroyed since.
            return operator.redispatch(keys.without_ours(keyset), *args, **kwargs)
        with torch._C.DisableTorchFunction():
            args = tuple(map(_as_declared, args, operator._schema.arguments))
        lower = keyset & torch._C._dispatch_keyset_full_after(own)
        return operator._handle.redispatch_boxed(DispatchKeySet(own) | lower, *args, **kwargs)

    return kernel


def _as_declared(value: Any, argument: Any) -> Any:
    """The dispatcher hands Python a number for a tensor that wraps one, but does not always take it back."""
    if isinstance(value, int | float | complex) and str(argument.type) == "Tensor":
        return torch.tensor(value, dtype=torch.float64 if isinstance(value, float) else None)
    return value


def _redispatching(redispatch: Callable[..., Any]) -> Callable[..., Any]:
    """This is how an override falls back on torch's own kernel. It passes the mode by."""

    @functools.wraps(redispatch)
    def wrapper(operator: Any, keyset: Any, /, *args: Any, **kwargs: Any) -> Any:
        if operator.namespace != "aten" or keys.is_on() or not torch._C._is_torch_function_mode_enabled():
            return redispatch(operator, keyset, *args, **kwargs)
        if keyset.highestPriorityTypeId() == DispatchKey.CUDA:
            keyset = DispatchKeySet(DispatchKey.CPU)

        def native(*args: Any, **kwargs: Any) -> Any:
            with keys.switched(False):
                return redispatch(operator, keyset, *args, **kwargs)

        return mode.operation(native, args, kwargs)

    return wrapper


def _cpu_for_cuda(get_kernel: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Another way to fall back: an override keeps the kernel that it displaces."""

    @functools.wraps(get_kernel)
    def wrapper(op: Any, dispatch_key: Any) -> Any:
        name = op if isinstance(op, str) else getattr(op, "_qualname", None) or op.name()
        native = dispatch_key in ("CUDA", DispatchKey.CUDA) and not registrations.origin(name)
        return get_kernel(op, "CPU" if native else dispatch_key)

    return wrapper

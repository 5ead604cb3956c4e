"""Three dispatch keys that torch leaves unused, and that stand in for CUDA's.

They are switched on, for one thread, while an operation runs on the device. So torch's own dispatcher
finds our kernels, at any depth and in backward, while host tensors and other operators never meet them.

    AUTOCAST > AUTOGRAD > torch's autograd > Python modes > BackendSelect > BACKEND > torch's CPU kernels
"""

import contextlib
import functools
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch

from .._patches import patched

AUTOCAST = "TESTING_ONLY_GenericMode"
AUTOGRAD = "TESTING_ONLY_GenericWrapper"
BACKEND = "CustomRNGKeyId"
_KEYS = {name: torch._C._parse_dispatch_key(name) for name in (AUTOCAST, AUTOGRAD, BACKEND)}
_COMPOSITES = (
    "CompositeImplicitAutograd",
    "CompositeExplicitAutograd",
    "CompositeExplicitAutogradNonFunctional",
)


def is_on(key: str = BACKEND) -> bool:
    return bool(torch._C._dispatch_tls_is_dispatch_key_included(_KEYS[key]))


def switch(on: bool) -> None:
    _include([on and torch.is_autocast_enabled(), on, on])


@contextlib.contextmanager
def switched(on: bool) -> Iterator[None]:
    before = [is_on(key) for key in _KEYS]
    switch(on)
    try:
        yield
    finally:
        _include(before)


def including(key: str) -> Any:
    return torch._C._IncludeDispatchKeyGuard(_KEYS[key])


def _include(states: list[bool]) -> None:
    for key, state in zip(_KEYS.values(), states, strict=True):
        torch._C._dispatch_tls_set_dispatch_key_included(key, state)


def below(keyset: Any, key: str) -> Any:
    """The keys with which a kernel at `key` passes a call on."""
    return keyset & torch._C._dispatch_keyset_full_after(_KEYS[key])


def without_ours(keyset: Any) -> Any:
    return functools.reduce(torch._C.DispatchKeySet.remove, _KEYS.values(), keyset)


def hidden_from_python() -> contextlib.AbstractContextManager[None]:
    """Higher-order operators, such as `torch.cond`, dispatch in Python and refuse a key that they lack."""
    compute = torch._ops._compute_keyset
    return patched(torch._ops, _compute_keyset=lambda *args: without_ours(compute(*args)))


def operator(name: str) -> Any:
    """The overload with a name such as `aten::sort.stable`."""
    namespace, _, rest = name.partition("::")
    packet, _, overload = rest.partition(".")
    return getattr(getattr(getattr(torch.ops, namespace), packet), overload or "default")


def schema(name: str) -> Any:
    packet, _, overload = name.partition(".")
    return torch._C._get_schema(packet, overload)


def aten_operators(key: str) -> set[str]:
    """The names of torch's own operators that have a kernel at `key`."""
    names = torch._C._dispatch_get_registrations_for_dispatch_key(key)
    return {name for name in names if name.startswith("aten::")}


def register(library: Any, name: str, key: str, kernel: Callable[..., Any]) -> None:
    """`kernel` takes the key set first. It hides an earlier one until `library` is destroyed."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        # Not `library.impl`, which may refuse a second kernel.
        library.m.impl(name, key, kernel, True)


def register_own(name: str, key: str, kernel: Callable[..., Any]) -> None:
    """For the life of the process. `kernel` takes the operator and the key set first."""

    def call(*args: Any, **kwargs: Any) -> Any:
        with torch._C.DisableTorchFunction():
            return kernel(operator(name), *args, **kwargs)

    register(_libraries()["aten"], name, key, call)


@functools.cache
def _libraries() -> dict[str, Any]:
    everything, aten = torch.library.Library("_", "IMPL"), torch.library.Library("aten", "IMPL")
    for key in _KEYS:
        everything.m.fallback_fallthrough(key)
    # torch takes BACKEND for a backend, and would give it the composite where CUDA has a kernel of its own.
    for name in aten_operators("CPU") & set().union(*map(aten_operators, _COMPOSITES)):
        aten.m.impl(name, BACKEND, torch.library.fallthrough_kernel, False)
    return {"_": everything, "aten": aten}

"""What torch's dispatcher says about the kernels that are registered for CUDA, and which we cannot run."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import torch

#: In the path of a file that registers torch's own CUDA kernels, for which the CPU's stand in.
_TORCHS_OWN = re.compile(r"aten/src/|torch/csrc/|torch/_native/")
_SPARSE_KEYS = ("SparseCUDA", "SparseCsrCUDA")


def from_python() -> Iterator[tuple[str, str]]:
    """The operator and the key of each kernel that was registered through `torch.library`."""
    for entry in list(torch.library._impls):
        namespace, name, key = entry.split("/")
        yield f"{namespace}::{name}", key


def origin(name: str, key: str = "CUDA") -> str | None:
    """The file that registered the operator's present kernel at `key`. None if it is torch's, or absent."""
    found = re.search(rf"^{key}(?:\[alias\])?: (.*?) ::", torch._C._dispatch_dump(name), re.MULTILINE)
    if not found or _TORCHS_OWN.search(found[1]):
        return None
    return found[1].removeprefix("registered at ")


def foreign_overload(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """The operator that a call means, if that is a library's own and not one of torch's. Otherwise None."""
    if isinstance(function, torch._ops.OpOverloadPacket):
        name = function._qualified_op_name
        if not name.startswith("aten::"):
            function = getattr(function, torch._C._jit_resolve_packet(name, *args, **kwargs))
    if isinstance(function, torch._ops.OpOverload) and function.namespace != "aten":
        return function if torch._C._dispatch_has_kernel(function.name()) else None
    return None


def check_routable(function: Any, foreign: Any, inputs: Sequence[Any]) -> None:
    """Raises where a card would run a library's kernel and we would answer with torch's CPU code."""
    if foreign and (where := origin(foreign.name())) and (foreign.name(), "CUDA") not in from_python():
        refuse(foreign.name(), f"its CUDA kernel is machine code, from {where}")
    with torch._C.DisableTorchFunction():
        if all(tensor.layout is torch.strided for tensor in inputs):
            return
    called = getattr(function, "__name__", "").partition(".")[0]
    for name, key in from_python():
        if key in _SPARSE_KEYS and name.partition("::")[2].partition(".")[0] == called:
            refuse(name, f"its kernel is registered for {key}, and only dense tensors are routed")


def refuse(name: str, reason: str) -> None:
    raise NotImplementedError(f"the simulated device cannot run {name}: {reason}")

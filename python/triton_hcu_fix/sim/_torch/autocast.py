"""CUDA's autocast. torch's own casts only tensors that really are on a card, and the CPU's rules differ."""

import functools
import re
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from . import keys, marks

#: torch says which operators are cast. These run in the narrow type,
_NARROW = re.compile(
    r".*conv.*|.*_cell|.*attention|add(b?mm|mv|r)|b(add)?b?mm|mm|mv|(chain_)?matmul|einsum|linear|prelu"
    r"|linalg_(multi_dot|vecdot)"
)
#: these in the widest type among their arguments, and all others in float32.
_WIDEST = re.compile(r"addc(div|mul)|atan2|bilinear|cross|v?dot|tensordot|grid_sampler|index_put|scatter_add")


def register() -> None:
    for name in keys.aten_operators("AutocastCUDA"):
        keys.register_own(name, keys.AUTOCAST, _cast_and_call)


def _cast_and_call(operator: Any, keyset: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not torch.is_autocast_enabled():
        return operator.redispatch(keys.below(keyset, keys.AUTOCAST), *args, **kwargs)
    name = operator.overloadpacket.__name__
    if name == "binary_cross_entropy":
        raise RuntimeError("binary_cross_entropy is unsafe to autocast: use binary_cross_entropy_with_logits")
    dtype = torch.get_autocast_dtype("cuda")
    if _WIDEST.fullmatch(name):
        given = (tensor.dtype for tensor in marks.tensors([*args, *kwargs.values()]) if _is_cast(tensor))
        dtype = functools.reduce(torch.promote_types, given, dtype)
    elif not _NARROW.fullmatch(name):
        dtype = torch.float32
    args, kwargs = tree_map_only(torch.Tensor, lambda t: t.to(dtype) if _is_cast(t) else t, (args, kwargs))
    # As on a card, what the operator calls in turn is not cast again.
    with torch._C._ExcludeDispatchKeyGuard(torch._C.DispatchKeySet(torch._C.DispatchKey.AutocastCUDA)):
        return operator(*args, **kwargs)


def _is_cast(tensor: Any) -> bool:
    on_host = marks.side(tensor) in (marks.Side.HOST, marks.Side.PINNED)
    return tensor.is_floating_point() and tensor.dtype != torch.float64 and not on_host

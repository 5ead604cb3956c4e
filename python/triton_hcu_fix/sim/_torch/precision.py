"""Operators that a GPU accumulates in float32, and torch's CPU code in half precision or not at all."""

from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from . import keys, marks

_HALVES = (torch.float16, torch.bfloat16)
#: Each operator, and how many of its results a GPU rounds. Layer norm's mean and deviation stay wide.
_OPERATORS = {
    "_embedding_bag": 1,
    "_embedding_bag_forward_only": 1,
    "_embedding_bag_dense_backward": 1,
    "avg_pool3d": 1,
    "avg_pool3d_backward": 1,
    "convolution": 1,
    "convolution_backward": 3,
    "embedding_dense_backward": 1,
    "native_layer_norm": 1,
    "native_layer_norm_backward": 3,
    "prod": 1,
    "prod.dim_int": 1,
}


def register() -> None:
    for name in _OPERATORS:
        keys.register_own(f"aten::{name}", keys.BACKEND, _in_float32)


def _in_float32(operator: Any, keyset: Any, /, *args: Any, **kwargs: Any) -> Any:
    half = args[0].dtype
    # Any other float but layer norm's statistics is a mix of types, for torch to take or refuse.
    floats = [tensor for tensor in marks.tensors(args) if tensor.is_floating_point()]
    if "layer_norm_backward" in operator.name():
        floats = [tensor for tensor in floats if tensor is not args[3] and tensor is not args[4]]
    if half not in _HALVES or kwargs.get("dtype") or any(tensor.dtype != half for tensor in floats):
        return operator.redispatch(keys.below(keyset, keys.BACKEND), *args, **kwargs)
    with keys.switched(False):
        wide = tree_map_only(torch.Tensor, lambda t: t.float() if t.dtype == half else t, args)
        results = operator(*wide, **kwargs)
        if isinstance(results, torch.Tensor):
            return results.to(half)
        rounded = _OPERATORS[operator.name().removeprefix("aten::")]
        return (*tree_map_only(torch.Tensor, lambda t: t.to(half), results[:rounded]), *results[rounded:])

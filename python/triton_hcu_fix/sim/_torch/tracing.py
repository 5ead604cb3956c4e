"""What the mode does while `torch.compile` traces it. Dynamo reads this code, so it must stay simple.

A traced tensor has no storage to mark. So inside a compiled function everything is on the device.
"""

import contextvars
from typing import Any

import torch

#: Whether a compiled graph is running on the device. It allocates without asking the mode.
in_graph = contextvars.ContextVar("in_graph", default=False)
is_dynamo_tracing = torch.compiler.is_dynamo_compiling


def call(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return function(*args, **kwargs)

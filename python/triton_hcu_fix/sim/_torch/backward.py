"""Runs each node of a backward pass on its own side. Autograd calls operators without asking the mode."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from .._patches import patched
from . import keys, marks, mode


def sided() -> contextlib.AbstractContextManager[None]:
    return patched(torch.autograd, _engine_run_backward=_running(torch.autograd._engine_run_backward))


def _running(run: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(run)
    def wrapper(outputs: Sequence[Any], *args: Any, **kwargs: Any) -> Any:
        # The engine gives each node this thread's state: the mode, and no keys until `_enter` runs.
        with contextlib.ExitStack() as hooks, keys.switched(False), mode.entered():
            for node in _device_nodes(outputs):
                hooks.callback(node.register_prehook(_enter).remove)
                hooks.callback(node.register_hook(_leave).remove)
            return run(outputs, *args, **kwargs)

    return wrapper


def _device_nodes(outputs: Sequence[Any]) -> Iterator[Any]:
    """A node is on the side of the output that leads to it, until a copy between the sides is met."""
    pending = [(tensor.grad_fn, marks.on_device(tensor)) for tensor in marks.tensors(outputs)]
    seen = set()
    while pending:
        node, on_device = pending.pop()
        if node is None or node in seen:
            continue
        seen.add(node)
        on_device = node.metadata.get(mode.CROSSING, on_device)
        if isinstance(leaf := getattr(node, "variable", None), torch.Tensor):
            on_device = marks.on_device(leaf)
        if on_device:
            yield node
        pending += [(earlier, on_device) for earlier, _ in node.next_functions]


def _enter(gradients: Sequence[Any]) -> None:
    marks.claim(gradients)
    keys.switch(True)


def _leave(results: Sequence[Any], gradients: Sequence[Any]) -> None:
    marks.claim(results)

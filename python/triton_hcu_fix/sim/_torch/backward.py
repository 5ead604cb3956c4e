"""Runs each node of a backward pass on its own side. Autograd calls operators without asking the mode."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from .._patches import patched
from . import keys, marks, mode, tracing


@contextlib.contextmanager
def sided() -> Iterator[None]:
    push = torch._C._autograd._push_saved_tensors_default_hooks
    with (
        patched(torch.autograd, _engine_run_backward=_running(torch.autograd._engine_run_backward)),
        patched(
            torch._C._autograd,
            _push_saved_tensors_default_hooks=lambda pack, unpack: push(_packing(pack), unpack),
        ),
    ):
        yield


def _packing(pack: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A checkpoint's hook notes each saved tensor's device, in the midst of an operation."""

    def wrapper(tensor: Any) -> Any:
        with mode.calling_back([tensor]) if keys.is_on() else contextlib.nullcontext():
            return pack(tensor)

    return wrapper


def _running(run: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(run)
    def wrapper(outputs: Sequence[Any], *args: Any, **kwargs: Any) -> Any:
        # The engine gives each node this thread's state: the mode, and no keys until `_enter` runs.
        with contextlib.ExitStack() as hooks, keys.switched(False), tracing.in_graph(None), mode.entered():
            for node in _device_nodes(outputs):
                compiled = node.name() == "CompiledFunctionBackward"
                hooks.callback(node.register_prehook(functools.partial(_enter, compiled)).remove)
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


def _enter(compiled: bool, gradients: Sequence[Any]) -> None:
    marks.claim(gradients)
    keys.switch(True)
    tracing.graph.side = marks.Side.DEVICE if compiled else None


def _leave(results: Sequence[Any], gradients: Sequence[Any]) -> None:
    marks.claim(results)
    tracing.graph.side = None

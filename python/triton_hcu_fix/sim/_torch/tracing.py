"""The little that the mode must know of `torch.compile`. None of it imports Dynamo, which takes seconds."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import Any

import torch

from .marks import Side


class _Graph(threading.local):
    #: The side of the compiled graph that is running, if one is. It allocates without asking the mode.
    side: Side | None = None


#: Not a context variable: autograd runs a node in a copy of the context, which its hooks cannot change.
graph = _Graph()


@contextlib.contextmanager
def in_graph(side: Side | None) -> Iterator[None]:
    before, graph.side = graph.side, side
    try:
        yield
    finally:
        graph.side = before


def untraced(function: Callable[..., Any], *args: Any) -> Any:
    """After a graph break, Dynamo would try to compile each frame of the mode."""
    callback = torch._C._dynamo.eval_frame.set_eval_frame(None)
    try:
        return function(*args)
    finally:
        torch._C._dynamo.eval_frame.set_eval_frame(callback)

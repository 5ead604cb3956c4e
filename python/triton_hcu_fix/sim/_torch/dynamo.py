"""Lets Dynamo trace a program that was written for a card. Importing this imports Dynamo.

The graph is made for the CPU, where the tensors are. A traced tensor has no storage to mark, so inside a
compiled function every tensor says that it is on the device, and a graph runs on one side as a whole.
"""

import contextlib
import functools
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import torch
from torch._dynamo import convert_frame, eval_frame, exc, output_graph, utils
from torch._dynamo.variables import ConstantVariable, TensorVariable

from .. import _driver
from .._errors import UsageError
from .._patches import patched
from . import keys, marks, mode, registrations, tracing
from .marks import CPU, CUDA, Side

#: What the graphs that Dynamo holds were compiled for.
_compiled_for: Hashable = None


def for_executor() -> contextlib.AbstractContextManager[None]:
    return _tracing_for_the_cpu() if torch.__version__ >= "2.6" else patched(convert_frame, _compile=_refuse)


def _refuse(*args: Any, **kwargs: Any) -> None:
    registrations.refuse(
        "torch.compile", "that needs torch 2.6, whose Inductor writes Triton for CPU tensors"
    )


@contextlib.contextmanager
def _tracing_for_the_cpu() -> Iterator[None]:
    eval_frame.skip_code(mode.Mode.__torch_function__.__code__)
    eval_frame.skip_code(tracing.untraced.__code__)
    graph, tracer = output_graph.OutputGraph, output_graph.SubgraphTracer
    answers = {"device": CUDA, "is_cuda": True, "is_cpu": False}
    with contextlib.ExitStack() as context:
        for part in (
            patched(
                TensorVariable, **{f"method_attr_{name}": _answering(name, answers[name]) for name in answers}
            ),
            patched(tracer, create_proxy=_for_the_cpu(tracer.create_proxy)),
            patched(utils, run_node=_autocasting(utils.run_node)),
            patched(graph, call_user_compiler=_compiling(graph.call_user_compiler, context)),
        ):
            context.enter_context(part)
        yield


def forget_other_devices() -> None:
    """Dynamo's guards know nothing of the chip, or of whether a graph's kernels were repaired."""
    if _compiled_for not in (None, _target()):
        torch.compiler.reset()


def _target() -> Hashable:
    return _driver.way_of_compiling(), torch.cuda.get_device_properties().multi_processor_count


def _answering(name: str, answer: object) -> Callable[[Any, Any], Any]:
    stock = getattr(TensorVariable, f"method_attr_{name}", lambda tensor, frame: None)
    return lambda tensor, frame: (
        ConstantVariable.create(answer) if tensor.device == CPU else stock(tensor, frame)
    )


def _for_the_cpu(create_proxy: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(create_proxy)
    def wrapper(tracer: Any, kind: str, target: Any, args: Any, kwargs: Any, *rest: Any, **more: Any) -> Any:
        method = target if kind == "call_method" else None
        if method == "cuda":
            target, args, kwargs = "to", (args[0], CPU), {}
        elif method == "cpu" or (method == "to" and any(map(_is_host, [*args[1:2], kwargs.get("device")]))):
            raise exc.Unsupported("the simulated device cannot copy to the host inside a graph")
        elif method == "to" and args[1:] and marks.is_cuda(args[1]):
            args = (args[0], CPU, *args[2:])
        args = tuple(
            CPU if isinstance(value, torch.device) and value.type == "cuda" else value for value in args
        )
        if marks.is_cuda(kwargs.get("device")):
            kwargs = {**kwargs, "device": CPU}
        return create_proxy(tracer, kind, target, args, kwargs, *rest, **more)

    return wrapper


def _is_host(device: object) -> bool:
    return isinstance(device, str | torch.device) and str(device) == "cpu"


def _autocasting(run_node: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(run_node)
    def wrapper(*args: Any) -> Any:
        with keys.including(keys.AUTOCAST):
            return run_node(*args)

    return wrapper


def _compiling(call_compiler: Callable[..., Any], context: contextlib.ExitStack) -> Callable[..., Any]:
    @functools.cache
    def prepared_inductor() -> Any:
        from . import inductor

        context.enter_context(inductor.for_executor())
        return inductor

    @functools.wraps(call_compiler)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        global _compiled_for
        inductor, target = prepared_inductor(), _target()
        if _compiled_for != target:
            inductor.forget_kernels()
        _compiled_for = target
        with inductor.compiling(), keys.including(keys.AUTOCAST):
            return _on_one_side(call_compiler(*args, **kwargs), target)

    return wrapper


def _on_one_side(graph: Callable[..., Any], target: Hashable) -> Callable[..., Any]:
    def run(*args: Any) -> Any:
        if _target() != target:
            raise UsageError("this was compiled for another chip or setting: call torch.compiler.reset()")
        inputs = list(marks.tensors(args))
        side = Side.DEVICE if not inputs or any(map(marks.on_device, inputs)) else Side.HOST
        if side is Side.DEVICE:
            marks.claim(inputs, Side.HOST)
        with tracing.in_graph(side), mode.entered():
            results = graph(*args)
        if side is Side.DEVICE:
            marks.claim([results])
        return results

    return run

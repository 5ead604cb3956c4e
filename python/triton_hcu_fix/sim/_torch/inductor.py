"""Has Inductor write Triton kernels for CPU tensors, and shape, compile and tune them as for a HIP card."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch._dynamo.device_interface import CudaInterface
from torch._functorch import config as autograd_config
from torch._inductor import compile_fx, config, select_algorithm, utils
from torch._inductor.choices import InductorChoices
from torch._inductor.runtime import hints, triton_helpers, triton_heuristics
from torch._inductor.runtime.benchmarking import benchmarker
from torch._inductor.virtualized import V
from torch.utils._triton import has_triton

from .. import _driver, _interception
from .._patches import patched
from . import keys, lenience, marks, noise, registrations, tracing

_SETTINGS = {
    "cpu_backend": "triton",
    # Its pool of workers has no device, and its own launcher no use for our driver.
    "compile_threads": 1,
    "use_static_cuda_launcher": False,
    # A graph's key leaves out the size of the chip, on which a cooperative grid depends.
    "fx_graph_cache": False,
    "fx_graph_remote_cache": False,
    # The script that would time a fused GEMM cannot be written for CPU tensors. It is fused untimed.
    "benchmark_epilogue_fusion": False,
    "benchmark_fusion": False,
}
_FIRST_CONFIG = {"dynamic_scale_rblock": False, "coordinate_descent_tuning": False}
#: Finite, since Inductor takes an infinite time for a failure.
_NO_LAUNCH_COST = 1e18


@contextlib.contextmanager
def for_executor() -> Iterator[None]:
    cooperative = InductorChoices.should_use_cooperative_reduction
    interface = {
        name: staticmethod(getattr(torch.cuda, name))
        for name in ("current_device", "get_device_properties", "synchronize")
    }
    tuner, guards = triton_heuristics.CachingAutotuner, torch._C._dynamo.guards
    algorithms = select_algorithm.AlgorithmSelectorCache
    with (
        patched(
            tuner, _create_compile_meta=_with_all_constants(getattr(tuner, "_create_compile_meta", dict))
        ),
        patched(hints.DeviceProperties, create=staticmethod(_properties)),
        patched(triton_helpers, set_driver_to_cpu=_keep_driver, set_driver_to_gpu=_keep_driver),
        patched(CudaInterface, **interface, get_raw_stream=staticmethod(lambda index: 0)),
        patched(benchmarker, benchmark_gpu=_cost, benchmark_cpu=_cost),
        patched(algorithms, __call__=_perhaps_first_choice(algorithms.__call__)),
        patched(tuner, precompile=_perhaps_first_only(tuner.precompile)),
        patched(guards, _empty_strided_cpu=noise.filling(guards._empty_strided_cpu)),
        patched(compile_fx, _compile_fx_inner=_while_compiling(compile_fx._compile_fx_inner)),
        patched(InductorChoices, should_use_cooperative_reduction=staticmethod(_as_on_a_card(cooperative))),
    ):
        yield


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    has_triton()  # It keeps its answer, which it must give while the device is still there.
    settings = _SETTINGS | (_FIRST_CONFIG if _interception.takes_first_config() else {})
    with (
        config.patch({name: value for name, value in settings.items() if hasattr(config, name)}),
        autograd_config.patch(enable_autograd_cache=False),
        # Or Inductor traces its patterns with "cuda" tensors, for which autograd asks a real driver.
        patched(torch.cuda, is_available=lambda: False),
        patched(torch.cuda.amp.common, amp_definitely_not_available=lambda: False),
    ):
        yield


def forget_kernels() -> None:
    """Inductor keeps them by their source alone."""
    (getattr(utils, "clear_caches", None) or utils.clear_inductor_caches)()


def _while_compiling(compile_graph: Callable[..., Any]) -> Callable[..., Any]:
    """A backward graph is compiled only when it first runs, in the midst of work on the device."""

    @functools.wraps(compile_graph)
    def wrapper(module: Any, *args: Any, **kwargs: Any) -> Any:
        _refuse_flex_attention(module)
        with (
            compiling(),
            keys.switched(False),
            tracing.in_graph(None),
            torch._C.DisableTorchFunction(),
            lenience.warning_of_lenience(False),  # Inductor tunes a GEMM on tensors of its own.
        ):
            return compile_graph(module, *args, **kwargs)

    return wrapper


def _refuse_flex_attention(module: Any) -> None:
    graphs = [each.graph for each in module.modules() if isinstance(each, torch.fx.GraphModule)]
    if any(node.target is torch.ops.higher_order.flex_attention for each in graphs for node in each.nodes):
        registrations.refuse(
            "a compiled flex_attention",
            "the tensors are really on the CPU, and for those Inductor writes it in C++ and not in Triton",
        )


def _cost(launch: Callable[[], object], *args: Any, **kwargs: Any) -> float:
    """A choice that launches nothing, such as torch's own GEMM, loses: it would leave no kernel to test."""
    return _driver.count_instructions(launch) or _NO_LAUNCH_COST


def _perhaps_first_only(precompile: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(precompile)
    def wrapper(tuner: Any, *args: Any, **kwargs: Any) -> Any:
        if _interception.takes_first_config() and tuner.configs:
            *earlier, last = tuner.configs
            for each in earlier:
                tuner.configs = [each]
                with contextlib.suppress(RuntimeError):  # Inductor's word for "no configuration fits".
                    return precompile(tuner, *args, **kwargs)
            tuner.configs = [last]
        return precompile(tuner, *args, **kwargs)

    return wrapper


def _perhaps_first_choice(select: Callable[..., Any]) -> Callable[..., Any]:
    """For a max-autotune GEMM."""

    @functools.wraps(select)
    def wrapper(cache: Any, name: str, choices: list[Any], *args: Any, **kwargs: Any) -> Any:
        if _interception.takes_first_config():
            templates = [each for each in choices if isinstance(each, select_algorithm.TritonTemplateCaller)]
            choices = templates[:1] or choices
        return select(cache, name, choices, *args, **kwargs)

    return wrapper


def _with_all_constants(create: Callable[..., Any]) -> Callable[..., Any]:
    """For HIP, torch 2.13 takes whatever a signature lacks for an option of the backend.

    Until Triton 3.3 that is every block size, and Triton then fails with an `IndexError`, on a card too.
    """

    def wrapper(tuner: Any, *args: Any) -> Any:
        meta = create(tuner, *args)
        if set(meta.get("backend_options", ())) & set(tuner.fn.arg_names):
            registrations.refuse(
                "torch.compile", f"for HIP, torch {torch.__version__} needs Triton 3.3 or newer"
            )
        return meta

    return wrapper


def _as_on_a_card(choose: Callable[..., bool]) -> Callable[..., bool]:
    """The choice is "no" for the CPU. Some versions are given the device, and others ask the graph."""

    def wrapper(*args: Any) -> bool:
        with patched(V.graph, current_device=marks.CUDA):
            return choose(*(marks.CUDA if isinstance(value, torch.device) else value for value in args))

    return wrapper


def _properties(device: Any) -> Any:
    card = torch.cuda.get_device_properties()
    known = {**vars(card), "type": "hip", "index": None, "cc": card.gcnArchName}
    return hints.DeviceProperties(**{field: known[field] for field in hints.DeviceProperties._fields})


def _keep_driver() -> None:
    """Each kernel's module would put a real driver in the executor's place."""

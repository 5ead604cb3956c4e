"""The functions of `torch.cuda` for a machine with one simulated device, whose launches are synchronous."""

import abc
import contextlib
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import torch
from triton.runtime import driver

from .._driver import Event
from .._patches import patched
from . import generators, registrations

_MEMORY = 64 << 30
_HIP_VERSION = "6.3.0"
_NOTHING_TO_DO = (
    "_sleep",
    "empty_cache",
    "init",
    "ipc_collect",
    "reset_max_memory_allocated",
    "reset_peak_memory_stats",
    "set_device",
    "set_per_process_memory_fraction",
    "set_stream",
    "set_sync_debug_mode",
    "synchronize",
)
_CONSTANTS = {
    **dict.fromkeys(_NOTHING_TO_DO),
    **dict.fromkeys(
        ("memory_allocated", "max_memory_allocated", "memory_reserved", "max_memory_reserved"), 0
    ),
    **dict.fromkeys(("current_device", "_exchange_device", "_maybe_exchange_device"), 0),
    "get_sync_debug_mode": 0,
    "device_count": 1,
    "is_available": True,
    "is_bf16_supported": True,
    "is_current_stream_capturing": False,
    "mem_get_info": (_MEMORY, _MEMORY),
    "memory_summary": "The simulated device uses the memory of the CPU.",
}


def _constant(value: object) -> Callable[..., object]:
    return lambda *arguments, **keywords: value


class _Context(contextlib.AbstractContextManager[None]):
    def __init__(self, *arguments: object, **keywords: object) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass


class _Stream(_Context):
    """Work runs as it is given, so all streams are the same one."""

    cuda_stream = device_index = stream_id = 0
    device = torch.device("cuda", 0)
    synchronize = wait_stream = wait_event = _constant(None)
    query = _constant(True)
    priority_range = _constant((0, -1))

    def __init__(self, device: object = None, priority: int = 0, **keywords: object) -> None:
        self.priority = priority

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Stream)

    def __hash__(self) -> int:
        return 0

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event


def _properties(device: object = None) -> Any:
    chip = driver.active.utils.get_device_properties()
    return SimpleNamespace(
        name=f"simulated {chip['arch']}",
        gcnArchName=chip["arch"],
        major=9,
        minor=4 if chip["arch"] == "gfx942" else 0,
        total_memory=_MEMORY,
        multi_processor_count=chip["multiprocessor_count"],
        max_threads_per_multi_processor=chip["max_threads_per_sm"],
        max_threads_per_block=1024,
        regs_per_multiprocessor=chip["max_num_regs"],
        shared_memory_per_block=chip["max_shared_mem"],
        shared_memory_per_block_optin=chip["max_shared_mem"],
        shared_memory_per_multiprocessor=chip["max_shared_mem"],
        warp_size=chip["warpSize"],
        L2_cache_size=8 << 20,
    )


def _seed(seed: int) -> None:
    generators.default.manual_seed(int(seed))


def _set_state(new_state: Any, device: object = None) -> None:
    generators.default.set_state(new_state)


class _Graph:
    def __init__(self, *arguments: object, **keywords: object) -> None:
        registrations.refuse("a CUDA graph", "each launch runs when it is made")


def _pass_for(real: type, ours: type) -> None:
    """Until torch 2.6, Dynamo cannot be imported unless these two have their abstract bases."""
    for base in real.__bases__:
        if isinstance(base, abc.ABCMeta):
            base.register(ours)


@contextlib.contextmanager
def simulated() -> Iterator[None]:
    _pass_for(torch.cuda.Event, Event)
    _pass_for(torch.cuda.Stream, _Stream)
    # As if the program's latest `torch.manual_seed` had found this device.
    generator = generators.default.manual_seed(torch.initial_seed())
    with (
        patched(
            torch.cuda,
            **{name: _constant(value) for name, value in _CONSTANTS.items()},
            **dict.fromkeys(("device", "device_of", "stream", "_DeviceGuard"), _Context),
            **dict.fromkeys(("Stream", "current_stream", "default_stream"), _Stream),
            **dict.fromkeys(("CUDAGraph", "graph", "make_graphed_callables"), _Graph),
            **dict.fromkeys(("manual_seed", "manual_seed_all"), _seed),
            **dict.fromkeys(("seed", "seed_all"), generator.seed),
            _initialized=True,  # Or checkpointing would not save the generator's state.
            Event=Event,
            default_generators=(generator,),
            initial_seed=generator.initial_seed,
            get_rng_state=lambda device=None: generator.get_state(),
            get_rng_state_all=lambda: [generator.get_state()],
            set_rng_state=_set_state,
            set_rng_state_all=lambda new_states: _set_state(*new_states),
            get_device_properties=_properties,
            get_device_name=lambda device=None: _properties().name,
            get_device_capability=lambda device=None: (_properties().major, _properties().minor),
            get_arch_list=lambda: [_properties().gcnArchName],
        ),
        # torch's own refuses a stream of ours before it asks the mode.
        patched(torch.Tensor, record_stream=_constant(None)),
        patched(torch._C, _cuda_getCurrentRawStream=_constant(0)),
        patched(torch.backends.cudnn, is_acceptable=_constant(False)),
        patched(torch, Generator=generators.Generator),
        patched(torch.version, hip=torch.version.hip or _HIP_VERSION, cuda=None),
        # A CUDA build would take our word that it has a card, and ask a real driver for its streams.
        patched(
            getattr(torch, "accelerator", SimpleNamespace()),
            is_available=_constant(False),
            current_accelerator=_constant(None),
            synchronize=_constant(None),
        ),
        patched(torch.cuda.nvtx, range_push=_constant(0), range_pop=_constant(0), mark=_constant(None)),
    ):
        yield

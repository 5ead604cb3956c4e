"""The functions of `torch.cuda` for a machine with one simulated device, whose launches are synchronous."""

import contextlib
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import torch
from triton.runtime import driver

from .._driver import Event
from .._patches import patched

_MEMORY = 64 << 30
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
    "synchronize",
)
_CONSTANTS = {
    **dict.fromkeys(_NOTHING_TO_DO),
    **dict.fromkeys(
        ("memory_allocated", "max_memory_allocated", "memory_reserved", "max_memory_reserved"), 0
    ),
    "current_device": 0,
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
    cuda_stream = device_index = 0
    device = torch.device("cuda", 0)
    synchronize = wait_stream = wait_event = _constant(None)
    query = _constant(True)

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
        regs_per_multiprocessor=chip["max_num_regs"],
        shared_memory_per_block=chip["max_shared_mem"],
        shared_memory_per_multiprocessor=chip["max_shared_mem"],
        warp_size=chip["warpSize"],
        L2_cache_size=8 << 20,
    )


def _seed(seed: int) -> None:
    """The device's random numbers are the CPU's."""
    torch.default_generator.manual_seed(seed)


@contextlib.contextmanager
def simulated() -> Iterator[None]:
    with (
        patched(
            torch.cuda,
            **{name: _constant(value) for name, value in _CONSTANTS.items()},
            **dict.fromkeys(("device", "device_of", "stream"), _Context),
            **dict.fromkeys(("Stream", "current_stream", "default_stream"), _Stream),
            Event=Event,
            initial_seed=torch.initial_seed,
            manual_seed=_seed,
            manual_seed_all=_seed,
            get_rng_state=lambda device=None: torch.get_rng_state(),
            get_rng_state_all=lambda: [torch.get_rng_state()],
            set_rng_state=lambda new_state, device=None: torch.set_rng_state(new_state),
            set_rng_state_all=lambda new_states: torch.set_rng_state(*new_states),
            get_device_properties=_properties,
            get_device_name=lambda device=None: _properties().name,
            get_device_capability=lambda device=None: (_properties().major, _properties().minor),
        ),
        patched(getattr(torch, "accelerator", SimpleNamespace()), synchronize=_constant(None)),
        patched(torch.cuda.nvtx, range_push=_constant(0), range_pop=_constant(0), mark=_constant(None)),
    ):
        yield

"""The Triton driver whose device is the executor."""

import inspect
import math
import threading
import time
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from triton._C.libtriton import get_cache_invalidating_env_vars
from triton.backends.driver import DriverBase
from triton.compiler.compiler import CompiledKernel

from .. import _executor
from .._support import chips
from .._support import settings as _settings
from . import _arguments, _kernel
from ._device import BareDevice
from ._errors import UsageError
from ._launches import Launch

#: From Triton 3.4 on, loading a binary also tells the most threads that it may have.
_TAKES_THREAD_LIMIT = "n_max_threads" in inspect.unwrap(CompiledKernel._init_handles).__code__.co_names

#: The open devices, oldest first, each with the thread that opened it.
opened: list[tuple[BareDevice, int]] = []
#: Storages whose address the program has taken, as it does for a table of pointers.
addressed: "weakref.WeakValueDictionary[int, Any]" = weakref.WeakValueDictionary()


def current() -> BareDevice:
    """This thread's innermost device. A thread that has opened none uses the newest."""
    entries = opened.copy()
    if not entries:
        raise UsageError("this kernel was loaded for the executor: launch it inside sim.device(...)")
    own = [entry for entry in entries if entry[1] == threading.get_ident()]
    return (own or entries)[-1][0]


def way_of_compiling() -> Hashable:
    """All that decides a binary, beside the kernel and its arguments."""
    return current().arch, _settings.current(), tuple(sorted(get_cache_invalidating_env_vars().items()))


class Event:
    """Times the executor, not a GPU."""

    def __init__(self, *arguments: object, **keywords: object) -> None:
        self._time = 0.0

    def record(self, stream: object = None) -> None:
        self._time = time.perf_counter()

    def elapsed_time(self, end: "Event") -> float:
        return max(1e3 * (end._time - self._time), 1e-6)

    def query(self) -> bool:
        return True

    def synchronize(self) -> None:
        """Launches are synchronous."""

    def wait(self, stream: object = None) -> None:
        """Launches are synchronous."""


class _Interface:
    """The part of `torch.cuda` that `triton.testing` asks a driver for."""

    Event = Event

    def synchronize(self, device: object = None) -> None:
        """Launches are synchronous."""

    def current_device(self) -> int:
        return 0


class _Utilities:
    def __init__(self, displaced: Any) -> None:
        self._displaced = displaced

    def get_device_properties(self, index: object = None) -> dict[str, Any]:
        device = current()
        units = _executor.COMPUTE_UNITS[str(chips.named(device.chip).runs_as)]
        return {
            "arch": device.arch,
            # Persistent kernels size their grid by this, and count on all of it being resident.
            "multiprocessor_count": min(units, device.resident or units),
            "max_shared_mem": chips.named(device.chip).lds_bytes,
            "max_num_regs": 65536,
            "max_threads_per_sm": 2048,
            "warpSize": 64,
            "cooperativeLaunch": True,
            "sm_clock_rate": 1_700_000,
            "mem_clock_rate": 1_600_000,
            "mem_bus_width": 4096,
        }

    def load_binary(self, *arguments: object) -> tuple[int | None, ...]:
        """With no module, Triton loads a kernel anew at each launch, and never asks a GPU to unload ours."""
        return (None, None, 0, 0, 1024) if _TAKES_THREAD_LIMIT else (None, None, 0, 0)

    def unload_module(self, module: object) -> None:
        """A real device's kernel may be collected while the executor has its driver's place."""
        self._displaced.utils.unload_module(module)


class Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        self._signature = _signature(source)
        self._metadata = metadata
        self._kernel: _kernel.Kernel | None = None
        self._refusal = ""

    def load(self, compiled: Any) -> None:
        """Takes the assembly, which Triton does not hand to a driver."""
        if "amdgcn" not in compiled.asm:
            raise UsageError(
                f"{compiled.name} has no AMDGCN assembly: it was compiled for another kind of device, "
                "or under TRITON_STORE_BINARY_ONLY"
            )
        function = getattr(getattr(compiled.src, "fn", None), "fn", None)
        file = function.__code__.co_filename if function else None
        try:
            ir = compiled.asm.get("ttir") or compiled.asm.get("ttgir", "")
            self._kernel = _kernel.load(compiled.asm["amdgcn"], file, ir)
            compiled.n_regs = self._kernel.registers
        except _executor.AssemblyError as error:
            self._refusal = f"its assembly cannot be read: {error}"

    def __call__(
        self,
        x: int,
        y: int,
        z: int,
        stream: object,
        function: object,
        packed_metadata: object,
        launch_metadata: object,
        enter_hook: Callable[[object], None] | None,
        exit_hook: Callable[[object], None] | None,
        *values: Any,
    ) -> None:
        device, metadata = current(), self._metadata
        if metadata.target.arch != device.arch:
            raise UsageError(f"{metadata.name} was compiled for {metadata.target.arch}, not {device.arch}")
        if self._kernel is None:
            how = (metadata.name, (x, y, z), device.chip, device.seed, "")
            return device._record(Launch(*how, "unsupported", self._refusal))
        if len(values) != len(self._signature):
            raise UsageError(f"{metadata.name} takes {len(self._signature)} arguments, not {len(values)}")
        workgroups = math.prod((x, y, z))
        if getattr(metadata, "launch_cooperative_grid", False):
            lds_limit = chips.named(device.chip).lds_bytes
            resident = device.resident or self._kernel.program.workgroups_that_fit(metadata.shared, lds_limit)
            if workgroups > resident:
                raise UsageError(f"a cooperative grid of {workgroups} does not fit {resident} workgroups")

        arguments = list(_arguments.flatten(map(str, self._signature), self._signature.values(), values))
        if size := getattr(metadata, "global_scratch_size", 0):
            arguments.append(("global_scratch", "*", _scratch(size * workgroups, metadata)))
        if enter_hook:
            enter_hook(launch_metadata)
        device._launch(self._kernel, (x, y, z), metadata.shared, arguments, list(addressed.values()))
        if exit_hook:
            exit_hook(launch_metadata)


def _signature(source: Any) -> dict[Any, Any]:
    """Until Triton 3.3, an argument that was specialised to 1 or None keeps its type, yet is not passed."""
    names = getattr(getattr(source, "fn", None), "arg_names", ())

    def named(key: Any) -> Any:
        return names[key] if isinstance(key, int) and names else key

    constants = set(map(named, getattr(source, "constants", ())))
    kinds = {named(key): kind for key, kind in source.signature.items()}
    return {name: "constexpr" if name in constants else kind for name, kind in kinds.items()}


def _scratch(size: int, metadata: Any) -> Any:
    alignment = metadata.global_scratch_align
    memory = np.zeros(size + alignment, np.uint8)
    return memory[-memory.ctypes.data % alignment :]


def count_instructions(
    launch: Callable[[], object], quantiles: Sequence[float] | None = None, **_: Any
) -> Any:
    """The autotuner's benchmark. One run and a count, so the choice is quick and always the same."""
    device = current()
    before = device.counters.instructions
    launch()
    cost = float(device.counters.instructions - before)
    return [cost] * len(quantiles) if quantiles else cost


class Driver(DriverBase):  # type: ignore[misc]
    launcher_cls = Launcher

    def __init__(self, displaced: Any) -> None:
        self.utils = _Utilities(displaced)

    @classmethod
    def is_active(cls) -> bool:
        return bool(opened)

    def get_current_target(self) -> Any:
        return current().target

    def get_current_device(self) -> int:
        return 0

    def set_current_device(self, index: object) -> None:
        """There is only one."""

    def get_current_stream(self, index: object = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cuda", 0) if any(device._cuda for device, _ in opened) else torch.device("cpu")

    def get_device_interface(self) -> Any:
        return _Interface()

    def get_benchmarker(self) -> Any:
        return count_instructions

    def get_empty_cache_for_benchmark(self) -> None:
        """Every launch starts with cold caches."""

    def clear_cache(self, cache: None) -> None:
        """Every launch starts with cold caches."""

    def map_python_to_cpp_type(self, ty: str) -> str:
        raise NotImplementedError("the executor has no C launcher")

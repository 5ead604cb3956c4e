"""A mock gfx90a card for Inductor. Kernels are compiled for real, and none is launched."""

import json
from pathlib import Path

import torch
import torch.utils._triton
import triton
from torch._dynamo.device_interface import CudaInterface
from torch._inductor import config, ir
from torch._inductor.runtime import hints, triton_helpers, triton_heuristics
from triton.backends.compiler import GPUTarget

#: Each binary that was sent to the card: which launcher sent it, and its record, which is None for stock.
loaded = []
_CARD = {
    "type": "hip",
    "index": 0,
    "multi_processor_count": 104,
    "cc": "gfx90a",
    "major": 9,
    "regs_per_multiprocessor": 65536,
    "max_threads_per_multi_processor": 2048,
    "max_threads_per_block": 1024,
    "warp_size": 64,
}


class Driver:
    def get_current_target(self):
        return GPUTarget("hip", "gfx90a", 64)

    def get_current_device(self):
        return 0

    def get_current_stream(self, device=None):
        return 0


class StaticLauncher:
    """Takes the place of torch's C++, which is given only a path."""

    @staticmethod
    def _load_kernel(path, name, shared, device):
        record = json.loads(Path(path).with_suffix(".json").read_text()).get("hcu_fix")
        loaded.append({"launcher": "static", "record": record})
        return 1, 1, 32, 0

    @staticmethod
    def _unload_kernel(module):
        pass


def _init_handles(kernel):
    if kernel.module is None:
        loaded.append({"launcher": "triton", "record": getattr(kernel.metadata, "hcu_fix", None)})
    kernel.module = kernel.function = 1
    kernel.n_regs = kernel.n_spills = 0
    kernel._run = _nothing


def _nothing(*arguments, **keywords):
    return 0


def install():
    triton.runtime.driver.set_active(Driver())
    triton.compiler.CompiledKernel._init_handles = _init_handles
    torch._C._StaticCudaLauncher = StaticLauncher
    torch.version.hip = "6.3"
    # Many modules have imported the function by name.
    torch.utils._triton.has_triton.__wrapped__.__code__ = (lambda: True).__code__
    properties = hints.DeviceProperties(**{name: _CARD[name] for name in hints.DeviceProperties._fields})
    hints.DeviceProperties.create = staticmethod(lambda device: properties)
    triton_helpers.set_driver_to_cpu = triton_helpers.set_driver_to_gpu = _nothing
    for name in ("current_device", "exchange_device", "maybe_exchange_device", "synchronize"):
        setattr(CudaInterface, name, staticmethod(_nothing))
    triton_heuristics.CachingAutotuner.run = _nothing
    triton_heuristics.CachingAutotuner._dynamic_scale_rblock = _nothing
    # As on a card, a cumsum over one long row becomes a split scan, whose programs wait for each other.
    ir.Scan.num_splits = classmethod(lambda *arguments, **keywords: (hints.ReductionHint.INNER, 8))
    config.cpu_backend = "triton"

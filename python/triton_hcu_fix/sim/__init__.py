"""Runs Triton kernels on the CPU as the GPU would: their real assembly, all workgroups at once.

    with sim.device("gfx90a", seed=0):
        kernel[grid](x, out)  # CPU torch tensors or NumPy arrays

A kernel that runs correctly here can still fail on hardware. docs/simulator.md is the manual.
"""

from ._context import Device, device
from ._errors import DeadlockError, FaultError, LaunchError, RaceError, StepLimitError, UnsupportedError
from ._launches import Counters, Launch, Place, Wave

__all__ = [
    "Counters",
    "DeadlockError",
    "Device",
    "FaultError",
    "Launch",
    "LaunchError",
    "Place",
    "RaceError",
    "StepLimitError",
    "UnsupportedError",
    "Wave",
    "device",
]

"""In the child: runs a case on the accelerator, through torch."""

import os
from typing import Any

import numpy as np

from .._hosts import adapters, version
from .._support import child
from .._support.errors import InputError
from .._support.notify import summary
from .._support.terminal import printable
from ..sim.internal import import_triton
from . import memory, runner
from .case import Case
from .results import Expectation, Machine, Run, Trial


def survey(launches: int, time_limit: float, required: bool, stock: bool) -> Machine | None:
    """The accelerator. Unless it is `required`, None if there is none or the plugin leaves it alone."""
    triton = import_triton()
    try:
        target = triton.runtime.driver.active.get_current_target()
        import torch

        name = torch.cuda.get_device_name()
    except Exception as error:
        if not required:
            return None
        cause = "Triton finds no active driver" if "0 active drivers" in str(error) else summary(error)
        raise InputError(f"there is no accelerator to run on ({cause}): try --on sim") from None

    with runner.building(stock=False):
        host = adapters.for_target(target)
    if host.profile == "off" and not required:
        return None
    if host.profile == "off" and _needs_repair(target) and not stock:
        raise InputError(
            f"the {host.name} backend's profile is off, and stock can hang the card: add --stock"
        )
    profile = (
        f"with the {host.profile} profile" if host.profile != "off" else "which the plugin leaves as stock"
    )
    count = f"{launches} launch{'es' * (launches > 1)}"
    sentences = (
        f"This ran on a device: {printable(name)} (arch {target.arch}), through torch {torch.__version__}.",
        f"The compiler is Triton {version.text()}'s {host.name} backend, {profile}.",
        f"Each build had {count} in a process of its own, and {time_limit:g} s for each.",
    )
    return Machine("device", sentences)


def validate(path: str) -> Expectation:
    return runner.open_case(path).expected


def run(path: str, stock: bool, launches: int, time_limit: float, may_hang: bool, polls: int) -> Run:
    """`may_hang` is the user's leave to launch a kernel that needs repairs and did not get them.

    With `polls`, the build has the watchdog, and counts as not compiled unless it is repaired as asked.
    """
    case = runner.open_case(path)
    with runner.building(stock, polls):
        child.enter("start", "opening the device")
        arguments = _DeviceMemory(case.arguments()).arguments
        result, kernel = runner.compile_case(lambda: case.compile(arguments))
        if polls and kernel is not None and runner.record_of(kernel).fallback:
            return Run([Trial("compile-error")])
        if result.is_stock and not may_hang and _needs_repair(kernel.metadata.target):
            reason = (
                "the repair was not applied, and stock can hang the card: `doctor` says why; --stock runs it"
            )
            result.trials.append(Trial("compile-error", explanation=(reason,)))
        if result.trials:
            return result
        os.dup2(2, 1)  # Some runtimes give a failed assert's message on stdout, and the parent must see it.
        for number in range(1, launches + 1):
            result.trials.append(_trial(case, f"launch {number} of {launches}", time_limit))
            if result.trials[-1].outcome not in ("ok", "wrong"):
                break  # After an error the device's context is of no more use.
    return result


def _needs_repair(target: Any) -> bool:
    return adapters.for_target(target).adapter.default_profile(str(target.arch)) != "off"


def _trial(case: Case, label: str, time_limit: float) -> Trial:
    import torch

    arguments = case.arguments()
    child.enter("launch", label, time_limit)
    try:
        placed = _DeviceMemory(arguments)
        case.launch(placed.arguments)
        torch.cuda.synchronize()
        placed.copy_back()
    except Exception as error:
        return Trial("fault", label, (printable(summary(error)),))
    return runner.judge(case, arguments, label)


class _Pointer:
    """A typed pointer into a tensor of bytes. Vendors' older torches lack some of NumPy's types."""

    def __init__(self, allocation: Any, offset: int, dtype: Any) -> None:
        self.base = allocation
        self.dtype = dtype
        self._offset = offset

    def data_ptr(self) -> int:
        return int(self.base.data_ptr()) + self._offset

    def ptr_range(self) -> int:
        return int(self.base.numel())


class _DeviceMemory:
    """A case's arguments on the device, with views of one allocation still sharing it."""

    def __init__(self, arguments: dict[str, Any]) -> None:
        self._host = arguments  # Keeps alive the memory that `_pairs` points into.
        self._pairs: dict[int, tuple[np.ndarray, Any]] = {}
        self._tables = memory.tabulated(arguments, lambda array: self._place(array).data_ptr())
        self.arguments = memory.mapped(self._tables, self._place)

    def _place(self, array: np.ndarray) -> _Pointer:
        import torch

        whole, offset = memory.locate(array)
        if whole.ctypes.data not in self._pairs:
            self._pairs[whole.ctypes.data] = whole, torch.from_numpy(whole).to("cuda")
        return _Pointer(self._pairs[whole.ctypes.data][1], offset, array.dtype)

    def copy_back(self) -> None:
        for host, device in self._pairs.values():
            host[:] = device.cpu().numpy()

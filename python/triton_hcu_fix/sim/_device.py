"""The simulated device: its settings, its launches and what they counted."""

import contextlib
import json
import math
import operator
import os
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any, TypeVar

from .. import _RUN, _executor
from .._support import chips
from .._support.progress import StatusLine, describe_progress
from . import _arguments, _host
from ._cells import Cells, snapshot
from ._errors import ERRORS, UsageError
from ._kernel import Ending, Kernel
from ._launches import Counters, Launch
from ._printing import Console
from ._running import Progress, stoppable

_Option = TypeVar("_Option")

#: Not None, which is a value of `resident` and an error for the others.
_LEFT_OUT: Any = ...
#: Each is told of every launch that has ended, on any device.
watchers: list[Callable[["BareDevice", Launch], None]] = []
#: The options that pytest's command line asks of every device.
asked: dict[str, Any] = {}


def requested() -> dict[str, Any]:
    """What the command line, of `run` or of pytest, asks of every device in this process."""
    return (json.loads(os.environ[_RUN])["options"] if _RUN in os.environ else {}) | asked


def _chosen(name: str, own: _Option, default: _Option) -> _Option:
    """A device's own option comes before the command line's, but not silently."""
    wanted = requested().get(name)
    if own is _LEFT_OUT:
        return default if wanted is None else wanted
    if wanted is not None and own != wanted:
        message = f"triton-hcu-fix: this device has its own {name}, and not the command line's {wanted}"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return own


class BareDevice:
    """All of `Device` that the driver needs. `Device` documents the options, and installs the driver."""

    def __init__(
        self,
        arch: str = _LEFT_OUT,
        seed: int = _LEFT_OUT,
        *,
        noise: bool = _LEFT_OUT,
        races: bool = _LEFT_OUT,
        resident: int | None = _LEFT_OUT,
        step_limit: int = _LEFT_OUT,
        progress: bool | Progress = True,
        cuda: bool = False,
    ) -> None:
        arch = _chosen("arch", arch, _host.DEFAULT_ARCH)
        resident = _chosen("resident", resident, None)
        step_limit = _chosen("step_limit", step_limit, _executor.DEFAULT_STEP_LIMIT)
        _host.check_arch(arch)
        self.seed = _integer("seed", _chosen("seed", seed, 0), 0, 2**64 - 1)
        self.noise = bool(_chosen("noise", noise, False))
        races = requested().get("races", _RUN in os.environ) if races is _LEFT_OUT else races
        self.races = bool(races or requested().get("races"))
        self.resident = (
            None if resident is None else _integer("resident", resident, 1, _executor.MAX_WORKGROUPS)
        )
        self.step_limit = _integer("step_limit", step_limit, 1, 2**63 - 1)
        #: Triton's `GPUTarget`.
        self.target = _host.target(arch)
        #: The chip that kernels are compiled for.
        self.arch: str = self.target.arch
        #: The chip that is simulated. It differs only where stock Triton stands in for Hygon's.
        self.chip: str = arch if chips.named(arch).is_hygons else self.arch
        #: How many launches have run, and the sum of their counters.
        self.launches = 0
        self.counters = Counters()
        #: The latest launch, and the first that did not finish.
        self.last: Launch | None = None
        self.first_failure: Launch | None = None
        self._progress = progress
        self._cuda = cuda
        self._exposed: list[Any] = []
        self._contexts: list[contextlib.ExitStack] = []

    def __repr__(self) -> str:
        options = ", noise=True" * self.noise + ", races=True" * self.races
        return f"sim.device({self.chip!r}, seed={self.seed}{options})"

    def expose(self, *tensors: Any) -> None:
        """Lets kernels reach tensors that are not among their arguments, as through a table of pointers."""
        for tensor in tensors:
            _arguments.buffer_of(tensor, "the tensor to expose")
        self._exposed += tensors

    def _launch(
        self,
        kernel: Kernel,
        grid: Sequence[Any],
        lds_size: int,
        arguments: Sequence[tuple[str, str, Any]],
        also: Sequence[Any] = (),
    ) -> None:
        name = kernel.program.name
        x, y, z = (_integer(f"each size of {name}'s grid", size, 0, 2**31 - 1) for size in grid)
        packed, buffers = _arguments.pack(arguments, kernel.slots, kernel.program.argument_size)
        buffers += [_arguments.buffer_of(tensor, "an exposed tensor") for tensor in (*self._exposed, *also)]
        status, console = StatusLine(), Console()
        before = snapshot(buffers) if kernel.polls else {}
        started = time.thread_time()
        try:
            with stoppable(self._reporter(status, name, math.prod((x, y, z)))) as progress:
                result = kernel.program.launch(
                    packed,
                    [buffer for buffer in buffers if buffer[1]],
                    (x, y, z),
                    lds_size,
                    lds_limit=chips.named(self.chip).lds_bytes,
                    seed=self.seed,
                    noise=self.noise,
                    resident=self.resident,
                    step_limit=self.step_limit,
                    strict_release=self._has_hygons_memory_model(),
                    races=self.races,
                    print=console,
                    progress=progress,
                )
        except ValueError as error:
            if error.__traceback__ and error.__traceback__.tb_next:  # The user's own `progress` raised it.
                raise
            raise UsageError(f"cannot launch {name}: {error}") from None
        finally:
            status.clear()
        seconds = time.thread_time() - started
        counters = Counters(*(getattr(result.counters, field.name) for field in fields(Counters)))
        how = (name, (x, y, z), self.chip, self.seed, result.schedule)
        ending = Ending("ok")
        if result.outcome != "ok" or console.assertions:
            cells = Cells(arguments, kernel.slots, packed, buffers, before)
            ending = kernel.failure(result, (x, y, z), cells, console)
        self._record(Launch(*how, *ending, result.unstarted, counters, seconds))

    def _has_hygons_memory_model(self) -> bool:
        return chips.named(self.chip).memory_model == "hygon"

    def _reporter(self, status: StatusLine, name: str, workgroups: int) -> Progress | None:
        if callable(self._progress):
            return self._progress
        if not self._progress:
            return None
        return lambda steps, done: status.show(f"{name}: {describe_progress(steps, done, workgroups)}")

    def _record(self, launch: Launch) -> None:
        self.launches += 1
        self.counters += launch.counters
        self.last = launch
        for watch in watchers:
            watch(self, launch)
        if launch.outcome != "ok":
            self.first_failure = self.first_failure or launch
            raise ERRORS[launch.outcome](launch)


def _integer(name: str, value: Any, least: int, most: int) -> int:
    with contextlib.suppress(TypeError):
        if least <= operator.index(value) <= most:
            return operator.index(value)
    raise UsageError(f"{name} must be an integer from {least} to {most}, not {value!r}")

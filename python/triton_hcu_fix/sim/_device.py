"""The simulated device: its settings, its launches and what they counted."""

import contextlib
import math
import operator
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any

from .. import _executor
from .._support.progress import StatusLine, describe_progress
from . import _arguments, _host
from ._errors import ERRORS, UsageError
from ._kernel import Kernel
from ._records import Counters, Launch
from ._running import Progress, stoppable

#: For the project's own tests, which hold the repair to more than LLVM's sequences promise.
_STRICT_RELEASE = "_TRITON_HCU_FIX_STRICT_RELEASE"
#: Each is told of every launch that has ended, on any device.
watchers: list[Callable[["Device", Launch], None]] = []


class Device:
    """A context manager inside which Triton launches run on the executor. `sim.device` is this class.

    arch: "gfx90a", "gfx942", or one of Hygon's names, which are modelled as gfx90a.
    seed: picks the schedule and replays it. 0 is round robin; any 8 in a row cover every kind.
    noise: LDS, scratch and registers start as noise and not as zeros.
    resident: the most workgroups on the chip at once.
    step_limit: the wave-instructions after which a launch raises `StepLimitError`.
    progress: whether a long launch shows progress on stderr, or a function to call instead with the
        wave-instructions run and the workgroups finished.
    cuda: torch's "cuda" device means this one, so that code written for a GPU runs unchanged.
    """

    def __init__(
        self,
        arch: str = _host.DEFAULT_ARCH,
        seed: int = 0,
        *,
        noise: bool = False,
        resident: int = _executor.DEFAULT_RESIDENT,
        step_limit: int = _executor.DEFAULT_STEP_LIMIT,
        progress: bool | Progress = True,
        cuda: bool = False,
    ) -> None:
        _host.check_arch(arch)
        self.seed = _integer("seed", seed, 0, 2**64 - 1)
        self.noise = bool(noise)
        self.resident = _integer("resident", resident, 1, _executor.MAX_WORKGROUPS)
        self.step_limit = _integer("step_limit", step_limit, 1, 2**63 - 1)
        #: Triton's `GPUTarget`.
        self.target = _host.target(arch)
        #: The chip that kernels are compiled for.
        self.arch: str = self.target.arch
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

    def __enter__(self) -> "Device":
        from . import _hooks

        with contextlib.ExitStack() as context:
            context.enter_context(_hooks.active(self))
            if self._cuda:
                from . import _torch

                context.enter_context(_torch.redirected())
            self._contexts.append(context.pop_all())
        return self

    def __exit__(self, *exception: object) -> None:
        self._contexts.pop().close()

    def __repr__(self) -> str:
        return f"sim.device({self.arch!r}, seed={self.seed}{', noise=True' * self.noise})"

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
        status = StatusLine()
        started = time.thread_time()
        try:
            with stoppable(self._reporter(status, name, math.prod((x, y, z)))) as progress:
                result = kernel.program.launch(
                    packed,
                    [buffer for buffer in buffers if buffer[1]],
                    (x, y, z),
                    lds_size,
                    seed=self.seed,
                    noise=self.noise,
                    resident=self.resident,
                    step_limit=self.step_limit,
                    strict_release=os.environ.get(_STRICT_RELEASE) == "1",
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
        how = (name, (x, y, z), self.arch, self.seed, result.schedule)
        self._record(Launch(*how, *kernel.ending(result), result.unstarted, counters, seconds))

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


device = Device

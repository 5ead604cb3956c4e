"""The public device: while it is open, Triton's launches go to it."""

import contextlib

from .._support import settings
from ._device import BareDevice


class Device(BareDevice):
    """A context manager inside which Triton launches run on the executor. `sim.device` is this class.

    arch: "gfx90a" (the default), "gfx942", or one of Hygon's names: gfx90a with Hygon's memory model.
    seed: picks the schedule and replays it. 0, the default, is round robin; any 8 in a row cover every kind.
    noise: LDS, scratch and registers start as noise and not as zeros.
    races: a data race raises `RaceError`. Off by default, except under `run`.
    resident: the most workgroups on the chip at once. By default, as many of each kernel's as it holds.
    step_limit: the wave-instructions after which a launch raises `StepLimitError`.
    progress: whether a long launch shows progress on stderr, or a function to call instead with the
        wave-instructions run and the workgroups finished.
    cuda: torch's "cuda" device means this one, so that code written for a GPU runs unchanged.

    An option that is left out is that of `run` or of pytest's `--hcu-*`, if they give it. Race detection that
    `--races` or `--hcu-races` asks for cannot be turned off.
    """

    def __enter__(self) -> "Device":
        from . import _interception

        with contextlib.ExitStack() as context:
            context.enter_context(_interception.active(self))
            if self._cuda:
                from . import _torch

                context.enter_context(_torch.redirected())
            self._contexts.append(context.pop_all())
        return self

    def __exit__(self, *exception: object) -> None:
        self._contexts.pop().close()


device = Device


class Judge(Device):
    """A device that runs repaired builds on Hygon's memory model, whatever the chip.

    A launch under `TRITON_HCU_FIX=0` gets the chip's own model.
    """

    def _has_hygons_memory_model(self) -> bool:
        return settings.current().enabled or super()._has_hygons_memory_model()

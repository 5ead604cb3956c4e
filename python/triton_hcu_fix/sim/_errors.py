"""The ways in which a launch can fail."""

from typing import Any

from .._support.errors import InputError
from .._support.terminal import printable
from ._explain import explain
from ._launches import Launch


class UsageError(InputError, ValueError):
    """The executor cannot be used like this. A `ValueError` in Python, exit status 2 in a command."""


class LaunchError(RuntimeError):
    """A launch did not finish. `launch.waves` holds what the message says about each wave."""

    _headline = "failed"

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        schedule = ", ".join(filter(None, [f"seed {launch.seed}", launch.schedule]))
        headline = f"{printable(launch.kernel)} {self._headline} on the simulated {launch.arch} ({schedule})"
        super().__init__("\n".join([headline, *(f"  {line}" for line in explain(launch))]))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.launch,)


class DeadlockError(LaunchError):
    """The launch can never finish: all that can steer it has repeated."""

    _headline = "deadlocked"


class StepLimitError(LaunchError):
    """The launch was still running at the step limit. It may be slow, or endless."""

    _headline = "reached the step limit"


class RaceError(LaunchError):
    """Two waves accessed one byte, one of them to write it, and nothing in the machine code orders them."""

    _headline = "has a data race"


class FaultError(LaunchError):
    """The kernel did something illegal, such as an access outside its buffers."""

    _headline = "faulted"


class UnsupportedError(LaunchError):
    """The executor cannot run this kernel. That says nothing about the kernel."""

    _headline = "cannot run"


ERRORS = {
    "deadlock": DeadlockError,
    "timeout": StepLimitError,
    "fault": FaultError,
    "race": RaceError,
    "unsupported": UnsupportedError,
}

# Tracebacks should show the names under which users can catch these.
for _error in (LaunchError, *ERRORS.values()):
    _error.__module__ = __name__.rpartition(".")[0]

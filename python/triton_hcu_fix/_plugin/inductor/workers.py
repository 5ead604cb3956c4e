"""Inductor's compile workers keep the environment that they started with, and discard their stderr."""

import functools
import os
from collections.abc import Callable
from typing import Any

from ..._support import settings as _settings
from . import static
from .stamps import Stamp


def send_settings(async_compile: Any) -> None:
    task = getattr(async_compile, "_worker_compile_triton", None)
    if task is not None and not isinstance(task, _Task):
        async_compile._worker_compile_triton = _Task(task)


class _Task(functools.partial[Any]):
    """Takes the settings along when it is sent. To unpickle it, a worker imports the plugin."""

    def __reduce__(self) -> tuple[Any, ...]:
        variables = {name: os.environ.get(name, "") for name in _settings.VARIABLES}
        return functools.partial, (_run_under, variables, self.func)


def _run_under(variables: dict[str, str], task: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    os.environ.update(variables)
    return task(*arguments, **keywords)


def make_launcher(stock: Callable[[Any], Any], result: Any) -> Any:
    """A worker's kernel comes back as a pickle, so Triton never loads it in this process."""
    static.review(result, Stamp.of(result.kernel.metadata))
    return stock(result)

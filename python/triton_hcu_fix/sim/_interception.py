"""Puts the executor's driver in place, with the few things that Triton leaves no driver a way to do.

All of it is process-wide, as Triton's driver is, and lasts until the last open device closes.
"""

import contextlib
import contextvars
import functools
import json
import math
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from triton.compiler import compiler
from triton.compiler.compiler import CompiledKernel
from triton.runtime import autotuner
from triton.runtime.autotuner import Autotuner
from triton.runtime.jit import JITFunction

from .. import _RUN
from .._hosts import offline
from . import _binaries, _driver
from ._arguments import adapt
from ._device import BareDevice
from ._patches import patched

_lock = threading.RLock()
_installed = contextlib.ExitStack()
#: The configurations chosen on the executor, by autotuner and chip.
_tuned: "weakref.WeakKeyDictionary[Any, dict[str, dict[Any, Any]]]" = weakref.WeakKeyDictionary()
#: For `--first-config`: by autotuner, the arguments for which a configuration has run, and its cost.
_settled: "weakref.WeakKeyDictionary[Any, tuple[object, Any]]" = weakref.WeakKeyDictionary()
#: Whether Triton, and not the user's program, is running.
launching = contextvars.ContextVar("launching", default=False)


@contextlib.contextmanager
def active(device: BareDevice) -> Iterator[None]:
    entry = (device, threading.get_ident())
    with _lock:
        if not _driver.opened:
            _install(device.target)
        _driver.opened.append(entry)
    try:
        yield
    finally:
        with _lock:
            # The last one, since a device may be entered again inside another.
            del _driver.opened[max(i for i, other in enumerate(_driver.opened) if other == entry)]
            if not _driver.opened:
                _installed.close()


def _install(target: Any) -> None:
    _installed.enter_context(offline.with_driver(_driver.Driver))
    _installed.enter_context(offline.without_tools(target))
    binaries = "device_caches" if "device_caches" in JITFunction.__init__.__code__.co_names else "cache"
    replacements: list[tuple[Any, dict[str, object]]] = [
        (JITFunction, {"run": _taking_arrays(JITFunction.run), binaries: _binaries.kept_apart(binaries)}),
        (Autotuner, {"run": _taking_arrays(_choosing_apart(Autotuner.run))}),
        (Autotuner, {"_bench": _counting(Autotuner._bench)}),
        (CompiledKernel, {"_init_handles": _loading_assembly(CompiledKernel._init_handles)}),
    ]
    if hasattr(autotuner, "do_bench"):  # Until Triton 3.2, a tuner has no benchmark of its own.
        replacements.append((autotuner, {"do_bench": _driver.count_instructions}))
    if hasattr(compiler, "max_shared_mem"):  # It remembers its answer for device 0, whichever chip that is.
        replacements.append((compiler, {"max_shared_mem": compiler.max_shared_mem.__wrapped__}))
    for owner, values in replacements:
        _installed.enter_context(patched(owner, **values))


def _taking_arrays(run: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(run)
    def wrapper(kernel: Any, /, *arguments: Any, **keywords: Any) -> Any:
        token = launching.set(True)
        try:
            return run(kernel, *map(adapt, arguments), **{k: adapt(v) for k, v in keywords.items()})
        finally:
            launching.reset(token)

    return wrapper


def _choosing_apart(run: Callable[..., Any]) -> Callable[..., Any]:
    """What is best on the executor must never reach a real device, through memory or the disk cache."""

    @functools.wraps(run)
    def wrapper(tuner: Any, /, *arguments: Any, **keywords: Any) -> Any:
        cache = _tuned.setdefault(tuner, {}).setdefault(_driver.current().arch, {})
        if tuner.cache is not cache:
            with _lock:
                _installed.enter_context(patched(tuner, cache=cache, cache_results=False))
        try:
            return run(tuner, *arguments, **keywords)
        finally:
            _settled.pop(tuner, None)  # It holds the launch's tensors.

    return wrapper


def _counting(bench: Callable[..., Any]) -> Callable[..., Any]:
    """Apart from `run`, which libraries' own tuners override."""

    @functools.wraps(bench)
    def wrapper(tuner: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if vars(tuner).get("do_bench") is not _driver.count_instructions:
            with _lock:
                own = patched(tuner, do_bench=_driver.count_instructions, use_cuda_graph=False)
                _installed.enter_context(own)
        if not takes_first_config():
            return bench(tuner, *arguments, **keywords)
        # A tuner makes `nargs` anew for each launch, and keeps it while it tries its configurations.
        nargs, cost = _settled.get(tuner, (object(), None))
        if nargs is tuner.nargs:
            return [math.inf] * len(cost) if isinstance(cost, list) else math.inf
        cost = bench(tuner, *arguments, **keywords)
        if (cost[0] if isinstance(cost, list) else cost) < math.inf:
            _settled[tuner] = tuner.nargs, cost
        return cost

    return wrapper


def takes_first_config() -> bool:
    """Whether `run` was given `--first-config`."""
    return _RUN in os.environ and bool(json.loads(os.environ[_RUN])["first_config"])


def _loading_assembly(initialise: Callable[[Any], None]) -> Callable[[Any], None]:
    @functools.wraps(initialise)
    def wrapper(kernel: Any) -> None:
        initialise(kernel)
        # Asking for the attribute `run` would call this again.
        launcher = vars(kernel).get("_run") or vars(kernel).get("run")
        if isinstance(launcher, _driver.Launcher):
            launcher.load(kernel)

    return wrapper

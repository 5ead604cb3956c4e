"""Whether this process repairs the kernels of its active backend, and if not, why."""

import importlib

from .._hosts import adapters, features
from .._support import extensions, notify
from .._support import settings as _settings
from .._support.errors import RepairError
from .._support.profiles import OFF
from . import cache_key


def require() -> None:
    if reason := _obstacle():
        raise RepairError(f"triton-hcu-fix: this process does not repair kernels: {reason}")


def repairs_are_wanted() -> bool:
    """Whether a stock binary is the wrong one here. With no backend to ask, it may be."""
    if not _settings.current().enabled:
        return False
    try:
        return adapters.for_target(_active_target()).profile != OFF
    except Exception:
        return True


def _active_target() -> object:
    return importlib.import_module("triton.runtime").driver.active.get_current_target()


def _obstacle() -> str | None:
    settings = _settings.current()
    if not settings.enabled:
        return f"{_settings.MODE} is 0"
    try:
        compiler = importlib.import_module("triton.compiler.compiler")
    except Exception as error:
        return f"Triton cannot be imported ({notify.summary(error)})"
    if failure := features.refusal() or extensions.passes_failure():
        return failure
    try:
        backend = compiler.make_backend(_active_target())
    except Exception as error:
        return f"Triton has no active backend, as when no card is visible ({notify.summary(error)})"
    host = adapters.for_backend(backend, settings)
    if host.profile == OFF:
        return f"the {host.name} backend has the profile off. {_settings.PROFILE} can choose another"
    ours = cache_key.suffix(backend, settings)
    try:
        key = str(backend.hash())
    except Exception as error:  # Some backends run a tool to learn its version.
        return f"the {host.name} backend cannot compile ({notify.summary(error)})"
    if ours not in key:
        return f"the plugin is not attached to the {host.name} backend. Run `triton-hcu-fix doctor`"
    return None

"""Why a native extension cannot be loaded, or None if it can."""

import functools
import importlib

from . import notify


def passes_failure() -> str | None:
    return _failure("_passes", "the native passes do not load, so nothing is repaired")


def analysis_failure() -> str | None:
    return _failure("_analysis", "the native analyses do not load, so repairs go unchecked")


def executor_failure() -> str | None:
    return _failure("_executor", "the executor does not load")


@functools.cache
def _failure(name: str, consequence: str) -> str | None:
    try:
        importlib.import_module(f"..{name}", __package__)
    except Exception as error:
        return f"{consequence} ({notify.summary(error)}). Reinstall with a wheel made for this Python"
    return None

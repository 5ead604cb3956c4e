"""Wraps every backend class of the host in place.

A second backend for the same target would make Triton raise, and a registered subclass would win or
lose by path order. The work is left to `_hosts`, which is not imported until something compiles.
"""

import functools
import inspect
import sys
import threading
import weakref
from collections.abc import Callable
from typing import Any

from .._hosts import version
from .._support import notify
from .._support import settings as _settings

_KEYED_SETTINGS = "_hcu_fix_settings"
_lock = threading.RLock()
_wrapped: "weakref.WeakSet[type]" = weakref.WeakSet()


def activate() -> None:
    """Idempotent, and safe to call while Triton is still discovering its backends."""
    base = getattr(sys.modules.get("triton.backends.compiler"), "BaseBackend", None)
    with _lock:
        if hasattr(base, "add_stages") and hasattr(base, "hash"):
            _wrap_descendants(base)
            problem = version.novelty()
        else:
            problem = f"Triton {version.text()} has no backends of a known shape, so nothing is repaired"
            _refuse_under_strict(problem)
    if problem and _settings.current().enabled:
        notify.warn_during_import(problem)


def _wrap_descendants(base: Any) -> None:
    if base in _wrapped:
        return
    _wrapped.add(base)
    pending = base.__subclasses__()
    while pending:
        cls = pending.pop()
        _wrap_class(cls)
        pending += cls.__subclasses__()

    # Entry points load in no fixed order, so the host's own backend may not be defined yet.
    own = vars(base).get("__init_subclass__")

    def __init_subclass__(cls: Any, /, **keywords: object) -> None:
        (own.__get__(None, cls) if own else super(base, cls).__init_subclass__)(**keywords)
        _wrap_class(cls)

    base.__init_subclass__ = classmethod(__init_subclass__)


def _wrap_class(cls: type) -> None:
    with _lock:
        if cls in _wrapped or cls.__module__.startswith(f"{__package__}.entry_point"):
            return
        _wrapped.add(cls)
    _wrap_method(cls, "hash", _hash)
    _wrap_method(cls, "add_stages", _add_stages)
    if inspect.isfunction(inspect.getattr_static(cls, "pack_metadata", None)):
        _wrap_method(cls, "pack_metadata", _pack_metadata)


def _wrap_method(cls: Any, name: str, around: Callable[..., Any]) -> None:
    own = vars(cls).get(name)

    @functools.wraps(getattr(cls, name))
    def method(self: Any, *arguments: Any, **keywords: Any) -> Any:
        stock = own.__get__(self, type(self)) if own else getattr(super(cls, self), name)
        # A subclass has its own wrapper, which sees what it makes of its parent's stages.
        if type(self) is not cls:
            return stock(*arguments, **keywords)
        return around(self, stock, *arguments, **keywords)

    setattr(cls, name, method)


def _hash(backend: Any, stock: Callable[[], str]) -> str:
    from .cache_key import suffix

    # Kept for `add_stages`: if another thread changed them in between, stock could get the repair's key.
    settings = vars(backend)[_KEYED_SETTINGS] = _settings.current()
    ours = suffix(backend, settings)
    return f"{stock()}{ours}" if ours else stock()


def _add_stages(
    backend: Any, stock: Callable[..., Any], stages: Any, options: Any, *rest: Any, **keywords: Any
) -> Any:
    from .._repair.compilation import attach

    def add_stages(stages: Any, options: Any) -> Any:
        return stock(stages, options, *rest, **keywords)

    result = add_stages(stages, options)
    settings = vars(backend).pop(_KEYED_SETTINGS, None) or _settings.current()
    attach(backend, stages, add_stages, options, settings)
    return result


def _pack_metadata(backend: Any, stock: Callable[..., Any], metadata: Any, *rest: Any) -> Any:
    from .loading import review

    # The one method of a backend that Triton calls for every kernel that it loads.
    review(backend, metadata)
    return stock(metadata, *rest)


def _refuse_under_strict(problem: str) -> None:
    """With no backend to wrap, `compile` is the only place left for the error that `strict` promises."""

    def refuse(*arguments: object, **keywords: object) -> None:
        notify.complain(problem, strict=True)

    if _settings.current().strict:
        for name in ("triton", "triton.compiler", "triton.compiler.compiler"):
            if hasattr(sys.modules.get(name), "compile"):
                vars(sys.modules[name])["compile"] = refuse

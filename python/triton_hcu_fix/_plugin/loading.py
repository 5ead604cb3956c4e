"""Looks at each kernel as Triton loads it, whether it was just compiled or comes from a cache."""

import contextlib
import os
from typing import Any

from .._hosts import adapters, features
from .._support import extensions, notify
from .._support import settings as _settings
from .._support.profiles import OFF
from .._support.record import UNAUDITED, DamagedRecord, Record

#: (pid, hash) of each kernel that the log has named. A forked worker names its own again.
_logged: set[tuple[int, str]] = set()


def review(backend: Any, metadata: Any) -> None:
    """A kernel that is not repaired must say so from the cache too."""
    if is_provisional(metadata):
        _withdraw(metadata)
    try:
        record = Record.of(metadata)
    except DamagedRecord:
        _withdraw(metadata)
        return notify.complain(
            f"the cache's hcu_fix record of kernel {metadata.name} is damaged, so whether it was "
            "repaired is unknown. The next process will compile it again",
            _settings.current().strict,
        )
    if record is None:
        return _review_stock(backend)
    announce(metadata.name, metadata.hash, record)


def announce(name: str, kernel_hash: str, record: Record) -> None:
    """Says what the compile said, which may have been in another process or on another day."""
    settings = _settings.current()
    is_of_note = record.synchronises or record.repairs or record.warnings or record.is_stock
    if settings.log and is_of_note and (os.getpid(), kernel_hash) not in _logged:
        _logged.add((os.getpid(), kernel_hash))
        repairs = ", ".join(record.repairs) or "none"
        notify.log(f"pid {os.getpid()} loaded kernel {name}, profile {record.profile}, repairs: {repairs}")
    for warning in record.warnings:
        notify.complain(warning, settings.strict)
    if record.audit == UNAUDITED and not record.is_stock and (failure := extensions.analysis_failure()):
        notify.complain(failure, settings.strict)


def is_provisional(metadata: Any) -> bool:
    """It is a fallback whose cause may pass, so no cache may serve it."""
    return bool(getattr(metadata, "hcu_fix_provisional", False))


def _review_stock(backend: Any) -> None:
    settings = _settings.current()
    host = adapters.for_backend(backend, settings)
    if host.profile != OFF and not (features.refusal() or extensions.passes_failure()):
        notify.complain(
            f"the {host.name} backend has loaded a kernel that was compiled without this plugin, and may "
            "hang. It keeps binaries under a key of its own, as Hygon's fast JIT does. Empty Triton's cache",
            settings.strict,
        )


def _withdraw(metadata: Any) -> None:
    """Empties the cache's list of the kernel's files, so that the next compile misses."""
    from triton.runtime.cache import get_cache_manager

    with contextlib.suppress(OSError):  # A cache that is read-only.
        cache = get_cache_manager(metadata.hash)
        # The list is named after the Python function, which the kernel's own name need not be.
        files = os.listdir(cache.cache_dir) if hasattr(cache, "cache_dir") else []
        lists = [name.removeprefix("__grp__") for name in files if name.startswith("__grp__")]
        for name in lists or [f"{metadata.name}.json"]:
            cache.put_group(name, {})

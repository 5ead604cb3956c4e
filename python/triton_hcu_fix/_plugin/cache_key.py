"""What the plugin adds to a cache key: all that can change the binary it makes."""

import functools
import hashlib
import importlib.util
import os
from collections.abc import Iterator
from typing import Any

from .. import __version__
from .._hosts import adapters, features
from .._support import extensions, notify
from .._support import settings as _settings
from .._support.profiles import OFF

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_CODE_FOLDERS = ("_plugin", "_hosts", "_repair", "_audit", "_support")
_LARGEST_SOURCE, _BUILD_ID_WITHIN = 1 << 16, 1 << 12


def suffix(backend: Any, settings: _settings.Settings) -> str:
    """Empty for a backend that is left alone, which goes on using the cache that stock has filled."""
    if not settings.enabled:
        return ""
    # Said here because a compile that hits the cache goes no further.
    for mistake in settings.mistakes:
        notify.complain(f"{mistake}. That value is ignored", settings.strict)
    for name in adapters.unknown_backends(settings):
        installed = ", ".join(adapters.installed())
        message = f"{_settings.PROFILE} names the backend {name!r}, but this Triton has only {installed}"
        notify.complain(message, settings.strict)

    host = adapters.for_backend(backend, settings)
    if host.profile == OFF:
        return ""
    if failure := features.refusal() or extensions.passes_failure():
        notify.complain(failure, settings.strict)
        return ""  # Stock binaries stay under stock's key, so mending the install is enough.
    return f"-hcu_fix-{code_digest()}-{settings.mode}-{host.target}-{settings.skip}"


def build_key(settings: _settings.Settings) -> str:
    """All of ours that decides a binary, whatever the backend. Binaries are kept with it outside Triton."""
    if not settings.enabled or extensions.passes_failure():
        return ""
    return f"{code_digest()}-{settings.profiles}-{settings.skip}-{settings.watchdog}"


@functools.cache
def code_digest() -> str:
    """By content and not by date, so that machines with the same wheel can share a cache."""
    digest = hashlib.sha256(__version__.encode())
    for folder in _CODE_FOLDERS:
        for path in _sources(f"{_PACKAGE}/{folder}"):
            digest.update(os.fsencode(path.removeprefix(_PACKAGE)) + _head(path, _LARGEST_SOURCE))
    for path in _extensions():
        # A library starts with the linker's hash of the rest of it, and every process pays for this.
        digest.update(b"%d" % os.path.getsize(path) + _head(path, _BUILD_ID_WITHIN))
    return digest.hexdigest()[:32]


def _head(path: str, size: int) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, size)
    finally:
        os.close(descriptor)


def _sources(folder: str) -> Iterator[str]:
    for name in sorted(os.listdir(folder)):
        if name.endswith(".py"):
            yield f"{folder}/{name}"
        elif name.isidentifier() and name != "__pycache__" and os.path.isdir(f"{folder}/{name}"):
            yield from _sources(f"{folder}/{name}")


def _extensions() -> Iterator[str]:
    """An editable install keeps them apart from the sources."""
    for name in ("_passes", "_analysis"):
        spec = importlib.util.find_spec(f"..{name}", __package__)
        if spec and spec.origin:
            yield spec.origin

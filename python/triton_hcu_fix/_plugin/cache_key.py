"""What the plugin adds to a cache key: all that can change the binary it makes."""

import functools
import hashlib
import os
import zlib
from typing import Any

from .._hosts import adapters
from .._support import extensions, notify
from .._support import settings as _settings

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_CODE_FOLDERS = (".", "_plugin", "_hosts", "_repair", "_audit", "_audit/readers", "_audit/rules", "_support")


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
    if host.profile == "off":
        return ""
    if failure := extensions.passes_failure():
        notify.complain(failure, settings.strict)
        return ""  # Stock binaries stay under stock's key, so mending the install is enough.
    return f"-hcu_fix-{code_digest()}-{settings.mode}-{host.target}-{settings.skip}"


@functools.cache
def code_digest() -> str:
    """By content and not by date, so that machines with the same wheel can share a cache."""
    digest = hashlib.sha256()
    for folder in _CODE_FOLDERS:
        for name in sorted(os.listdir(os.path.join(_PACKAGE, folder))):
            if name.endswith(".py") or (name.endswith(".so") and not name.startswith("_executor")):
                checksum = _checksum(os.path.join(_PACKAGE, folder, name))
                digest.update(os.fsencode(f"{folder}/{name} {checksum}\n"))
    return digest.hexdigest()[:32]


def _checksum(path: str) -> tuple[int, int]:
    """Every process pays for this once, and a CRC of the extensions takes a fraction of SHA-256's time."""
    crc = 0
    with open(path, "rb", buffering=0) as file:
        while chunk := file.read(1 << 16):
            crc = zlib.crc32(chunk, crc)
        return file.tell(), crc

"""Keeps Inductor from serving binaries that were compiled without the plugin, or under other settings.

Its graph cache bundles Triton's binaries, under a key that ignores the backend's hash.
"""

import functools
import sys
from typing import Any

from .._support import settings as _settings


def activate() -> None:
    # TORCH_COMPILE_CACHE_KEY_TAG would serve, but it is the user's to overwrite, it is read only once,
    # and HCU's torch 2.4 lacks it. Every attribute of this class goes into the key.
    codecache = sys.modules["torch._inductor.codecache"]
    if not hasattr(codecache, "FxGraphCache"):
        return
    details = codecache.FxGraphHashDetails
    stock = details.__init__
    if getattr(stock, "hcu_fix", False):
        return

    @functools.wraps(stock)
    def __init__(self: Any, *arguments: Any, **keywords: Any) -> None:
        stock(self, *arguments, **keywords)
        settings = _settings.current()
        if settings.enabled:
            self.triton_hcu_fix = _key(settings)

    vars(__init__)["hcu_fix"] = True
    details.__init__ = __init__


def _key(settings: _settings.Settings) -> str:
    from .._support.extensions import passes_failure
    from .cache_key import code_digest

    return f"{code_digest()}-{passes_failure() is None}-{settings._replace(mistakes=())}"

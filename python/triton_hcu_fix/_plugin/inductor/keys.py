"""Puts the plugin and its settings into the keys of Inductor's caches, and of those built on them.

TORCH_COMPILE_CACHE_KEY_TAG would not do: it is the user's to overwrite, and torch 2.4 lacks it.
"""

from collections.abc import Callable
from typing import Any

from ..._support import settings as _settings
from .. import cache_key


def get_system(stock: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """vLLM and SGLang name their cache folders after all of it.

    Its "hash" stays as it is. That names only a file of timings, which are slow to take again.
    """
    return {**stock(), **_ours()}


def hash_details(stock: Callable[..., None], details: Any, *arguments: Any, **keywords: Any) -> None:
    """Every attribute goes into the keys of the graph, AOT and mega caches.

    `get_system` is among them, but a vendor's torch extension may put its own in the place of ours.
    """
    stock(details, *arguments, **keywords)
    vars(details).update(_ours())


def _ours() -> dict[str, str]:
    settings = _settings.current()
    return {"triton_hcu_fix": f"{cache_key.build_key(settings)}-{settings.mode}"} if settings.enabled else {}

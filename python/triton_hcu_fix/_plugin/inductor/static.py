"""Inductor's static launcher sends a file to the card with no help from Triton.

Its kernels are saved inside graphs, which a program may load by name. A graph also holds each kernel's
source, and compiles that through Triton if the saved kernel is missing. So we drop those that are stale.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..._support import notify
from ..._support import settings as _settings
from .. import status
from .stamps import Stamp, current_key

_STAMP, _DIGEST = "hcu_fix", "hcu_fix_digest"
#: The kernels that a saved graph held as stock, until they have been compiled again.
_dropped: set[tuple[object, object]] = set()


def can_statically_launch(stock: Callable[..., Any], kernel: Any, *arguments: Any, **keywords: Any) -> Any:
    """Makes the static kernel, in the process that compiles. Without one, Triton's launcher is used."""
    stamp = Stamp.of(kernel.metadata)
    if stamp and stamp.provisional:
        return None
    static = stock(kernel, *arguments, **keywords)
    if static is not None and stamp:
        vars(static).update({_STAMP: stamp.to_json(), _DIGEST: _digest(kernel.kernel)})
    return static


def load_autotuners(stock: Callable[..., Any], bundler: type, static_autotuners: list[Any] | None) -> Any:
    kept = []
    for saved in static_autotuners or []:
        results = saved.kernel.compile_results
        if all(map(_is_current, results)):
            kept.append(saved)
        elif any((stamp := _stamp(each)) is None or stamp.record.is_stock for each in results):
            _dropped.add(_identity(saved.kernel))
    return stock(bundler, kept)


def make_launcher(stock: Callable[[Any], Any], result: Any) -> Any:
    """Loads the binary, whether it comes from this process, a worker or a file."""
    stamp = _stamp(result)
    if stamp is None and current_key() and status.repairs_are_wanted():
        notify.complain(
            "Inductor has loaded a saved kernel that was compiled without this plugin, and may hang. "
            "Delete the file or the cache that it came from, and compile again",
            _settings.current().strict,
        )
    review(result, stamp)
    return stock(result)


def review(result: Any, stamp: Stamp | None) -> None:
    """Only the new build tells whether a dropped kernel needed a repair. Most do not."""
    was_dropped = _identity(result) in _dropped
    _dropped.discard(_identity(result))
    if stamp is None:
        return
    if was_dropped and stamp.record.repairs:
        notify.complain(
            f"a saved torch.compile file holds kernel {stamp.name} unrepaired, because it was saved without "
            "this version of the plugin, or with the repair off. The kernel has been compiled again for this "
            "process. To rebuild the file, delete it, and compile and save the model again",
            _settings.current().strict,
        )
    stamp.announce()


def _is_current(result: Any) -> bool:
    stamp = _stamp(result)
    if stamp is None:
        return not status.repairs_are_wanted()
    if stamp.key != current_key():
        return False
    # The binary is read from Triton's cache, where a later fallback may have taken its place.
    try:
        result.reload_cubin_path()
        digest = _digest(Path(result.kernel.cubin_path).read_bytes())
    except (RuntimeError, OSError):
        return False
    return digest == getattr(result.kernel, _DIGEST, None)


def _stamp(result: Any) -> Stamp | None:
    return Stamp.from_json(getattr(result.kernel, _STAMP, None))


def _identity(kernel: Any) -> tuple[object, object]:
    """Names repeat from graph to graph. The hash, which is in the saved source, tells old from new."""
    return kernel.inductor_meta.get("kernel_name"), kernel.inductor_meta.get("backend_hash")


def _digest(binary: bytes) -> str:
    return hashlib.sha256(binary).hexdigest()

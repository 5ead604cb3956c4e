"""Which version of Triton the host is. FlagTree keeps Triton's `__version__`, but not its distribution."""

import functools
import os
import re
import sys

_NEWEST_TESTED = (3, 9)


def text() -> str:
    return str(getattr(sys.modules.get("triton"), "__version__", "of no version"))


def number() -> tuple[int, int] | None:
    match = re.match(r"(\d+)\.(\d+)", text())
    return (int(match[1]), int(match[2])) if match else None


def is_built_for(vendor: str) -> bool:
    """Whether the version is marked as in 3.5.0+ppu2.0.0. Often only the distribution's is."""
    records = _records_beside(getattr(sys.modules.get("triton"), "__file__", None))
    return any(f"+{vendor}" in version for version in (text(), *records))


@functools.cache
def _records_beside(module: str | None) -> list[str]:
    try:
        names = os.listdir(os.path.dirname(os.path.dirname(module or "")))
    except OSError:
        return []
    return [name for name in names if name.startswith("triton-") and name.endswith(".dist-info")]


def novelty() -> str | None:
    """A warning for a version that came after ours. Nothing else goes by the number, which vendors change."""
    if (number() or _NEWEST_TESTED) <= _NEWEST_TESTED:
        return None
    newest = ".".join(map(str, _NEWEST_TESTED))
    return (
        f"Triton {text()} is unknown to this plugin, which was tested up to {newest}. "
        "Repairs are attempted: `triton-hcu-fix doctor` shows whether they work"
    )

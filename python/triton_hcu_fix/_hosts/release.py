"""Which release of Triton the host is. FlagTree keeps Triton's `__version__`, but not its distribution."""

import functools
import glob
import os
import re
import sys

_OLDEST_REPAIRABLE = (3, 2)
_OLDEST_TESTED, _NEWEST_TESTED = (3, 5), (3, 9)


def text() -> str:
    return str(getattr(sys.modules.get("triton"), "__version__", "of no version"))


def number() -> tuple[int, int] | None:
    match = re.match(r"(\d+)\.(\d+)", text())
    return (int(match[1]), int(match[2])) if match else None


@functools.cache
def is_built_for(vendor: str) -> bool:
    """Whether the version is marked as in 3.5.0+ppu2.0.0. Often only the distribution's is."""
    beside = os.path.dirname(os.path.dirname(getattr(sys.modules.get("triton"), "__file__", None) or ""))
    return f"+{vendor}" in text() or bool(glob.glob(f"triton-*+{vendor}*.dist-info", root_dir=beside or None))


def repairable() -> bool:
    """Older releases have another pipeline, and their passes abort on IR that they do not expect."""
    release = number()
    return release is None or release >= _OLDEST_REPAIRABLE


def problem() -> str | None:
    release = number()
    if release and _OLDEST_TESTED <= release <= _NEWEST_TESTED:
        return None
    tested = "{}.{} to {}.{}".format(*_OLDEST_TESTED, *_NEWEST_TESTED)
    if not repairable():
        return f"Triton {text()} is not supported, so nothing is repaired. Use a build of Triton {tested}"
    return (
        f"Triton {text()} is unknown to this plugin, which supports {tested}. "
        "Repairs are attempted: `triton-hcu-fix doctor` shows whether they work"
    )

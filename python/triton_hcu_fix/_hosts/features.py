"""What the host's bindings show of it. Vendors backport and misnumber, so no version is consulted."""

import functools
import os
import sys
from typing import Any

from . import version

#: What the bridge cannot do without. Triton 3.0 has it all.
_NEEDED = (
    "ir.parse_mlir_module",
    "ir.module.walk",
    "ir.module.get_int_attr",
    "ir.operation.get_str_attr",
    "ir.builder.create_block_with_parent",
    "ir.builder.create_barrier",
    "ir.block.erase",
)


def _binding(path: str) -> Any:
    library = sys.modules.get("triton._C.libtriton")
    return functools.reduce(lambda owner, name: getattr(owner, name, None), path.split("."), library)


def refusal() -> str | None:
    """Why nothing can be repaired on this host, or None."""
    missing = next((path for path in _NEEDED if _binding(path) is None), None)
    return missing and (
        f"Triton {version.text()} is unlike any that this plugin knows (it has no {missing}), "
        "so nothing is repaired"
    )


def has_cv_modifier() -> bool:
    return _binding("ir.CACHE_MODIFIER.CV") is not None


def has_first_pointer_pass() -> bool:
    """AMD had rewritten that pass by the time that Triton gathered its variables in `knobs`."""
    return os.environ.get("AMDGCN_USE_BUFFER_OPS") == "1" and "triton.knobs" not in sys.modules


def has_unsplat() -> bool:
    return _binding("ir.builder.create_unsplat") is not None


def has_tle() -> bool:
    """With its language extension built in, FlagTree puts no barrier between two atomics."""
    return _binding("tle") is not None

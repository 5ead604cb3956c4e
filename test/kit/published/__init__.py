"""Kernels that others have published, read from their PyPI packages: FlagGems and torch Inductor.

published.ORDINARY["mm"].compile("gfx942")            # needs no GPU
published.flaggems("ops/sort.py:sweep")[grid](...)    # any other kernel, by file and name
"""

from .corpus import ORDINARY, SYNCHRONISING, Kernel
from .loader import flaggems, inductor

__all__ = ["ORDINARY", "SYNCHRONISING", "Kernel", "flaggems", "inductor"]

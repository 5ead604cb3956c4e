"""Writes findings as they come, so that memory stays flat however large the cache."""

from .tally import FORMATS, Tally

__all__ = ["FORMATS", "Tally"]

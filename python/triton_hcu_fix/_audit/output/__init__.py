"""Writes findings as they come, so that memory stays flat however large the cache."""

from .tally import FORMATS, Tally, Wording

__all__ = ["FORMATS", "Tally", "Wording"]

"""Kernels that synchronise but spend their time computing, at small sizes and with known answers.

stock, repaired = workloads.compare("split_k_lock")  # two `Cost`s, on the installed Triton
"""

from . import borrowed, exchanges, gradients, products, scans
from .cost import Cost, compare, misses, narrower
from .workload import WORKLOADS

__all__ = [
    "WORKLOADS",
    "Cost",
    "borrowed",
    "compare",
    "exchanges",
    "gradients",
    "misses",
    "narrower",
    "products",
    "scans",
]

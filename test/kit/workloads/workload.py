"""What a workload is, and the list of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Arguments = dict[str, Any]


@dataclass(frozen=True)
class Workload:
    kernel: Any
    grid: tuple[int, ...]
    arguments: Arguments
    is_right: Callable[[Arguments], bool]
    num_warps: int = 4
    #: The arguments through which a program waits for one that starts later. See `cost.py`.
    awaited: tuple[str, ...] = ()
    #: The main loop itself releases or acquires, and so may need barriers that stock's lacks.
    loop_synchronises: bool = False
    #: The most instructions that the repaired build should run, as a multiple of stock's.
    goal: float = 1.10


WORKLOADS: dict[str, Callable[[], Workload]] = {}


def listed(make: Callable[[], Workload]) -> Callable[[], Workload]:
    WORKLOADS[make.__name__] = make
    return make


def named(kernel: Any, *values: Any) -> Arguments:
    return dict(zip(kernel.arg_names, values, strict=True))


def gives(tolerance: float = 0, **expected: Any) -> Callable[[Arguments], bool]:
    return lambda a: all(np.allclose(a[name], value, 0, tolerance) for name, value in expected.items())


def small(dtype: Any, *shape: int, seed: int = 0) -> np.ndarray:
    """Small whole numbers, whose sums are exact in any order."""
    return np.random.default_rng(seed).integers(-2, 3, shape).astype(dtype)


def flags(count: int = 1) -> np.ndarray:
    return np.zeros(count, np.int32)

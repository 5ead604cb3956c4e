"""The launch and the answer of the two reports that differ only in how they wait."""

from typing import Any

import numpy as np

PROGRAMS, ROUNDS = 64, 32
GRID = (PROGRAMS,)
NUM_WARPS = 4


def args() -> dict[str, Any]:
    return {
        "arrivals": np.zeros(ROUNDS, np.int32),
        "work": np.zeros(PROGRAMS, np.float32),
        "out": np.zeros(PROGRAMS, np.float32),
        "PROGRAMS": PROGRAMS,
        "ROUNDS": ROUNDS,
    }


def describe(a: dict[str, Any]) -> str:
    low, high = a["out"].min(), a["out"].max()
    return f"{low:g} in every output" if low == high else f"outputs from {low:g} to {high:g}"


def check(a: dict[str, Any]) -> None:
    assert (a["out"] == PROGRAMS).all()
    assert (a["arrivals"] == PROGRAMS).all()
    assert (a["work"] == ROUNDS).all()

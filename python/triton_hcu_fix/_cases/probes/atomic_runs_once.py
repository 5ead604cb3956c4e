"""A predicated buffer atomic runs exactly once: the hardware drops the lanes whose offset is out of range.

Every workgroup draws tickets. A lane too many shows in the counter, and a lost result in the tickets.
"""

# Triton gives annotations a meaning of its own, so kernels carry none for mypy.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from typing import Any

import numpy as np
import triton
import triton.language as tl

PROGRAMS, DRAWS, BLOCK = 64, 16, 256


@triton.jit
def draw_tickets(cells, tickets, DRAWS: tl.constexpr, BLOCK: tl.constexpr):
    me = tl.program_id(0)
    for draw in range(DRAWS):
        ticket = tl.atomic_add(cells + 1, 1)
        # Every thread stores its own copy, so a result that reached only some of them shows.
        tl.store(tickets + (me * DRAWS + draw) * BLOCK + tl.arange(0, BLOCK), ticket)
    # With a false mask, all lanes are out of range.
    odd = me % 2 == 1
    tl.store(cells + 4 + me, tl.atomic_add(cells + 2, 1, mask=odd), mask=odd)


KERNEL = draw_tickets
GRID = (PROGRAMS,)
NUM_WARPS = 4


def args() -> dict[str, Any]:
    return {
        "cells": np.zeros(4 + PROGRAMS, np.int32),
        "tickets": np.full((PROGRAMS * DRAWS, BLOCK), -1, np.int32),
        "DRAWS": DRAWS,
        "BLOCK": BLOCK,
    }


def describe(a: dict[str, Any]) -> str:
    return f"{a['cells'][1]} increments from {PROGRAMS * DRAWS} atomics"


def check(a: dict[str, Any]) -> None:
    assert a["cells"][:4].tolist() == [0, PROGRAMS * DRAWS, PROGRAMS // 2, 0]
    assert (a["tickets"] == a["tickets"][:, :1]).all()
    assert sorted(a["tickets"][:, 0]) == list(range(PROGRAMS * DRAWS))
    assert sorted(a["cells"][5::2]) == list(range(PROGRAMS // 2))

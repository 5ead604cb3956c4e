"""A loop waits for each peer's tile and multiplies it. A pipeliner would load the tile before the wait."""

# Triton gives annotations a meaning of its own, so kernels carry none for mypy.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from typing import Any

import numpy as np
import triton
import triton.language as tl


@triton.jit
def product_after_acquire(tiles, ready, sums, count):
    me = tl.program_id(0)
    cell = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    tl.store(tiles + me * 1024 + cell, tl.full([32, 32], 1, tl.float16))
    tl.atomic_xchg(ready + me, 1, sem="release")
    total = tl.zeros([32, 32], tl.float32)
    for peer in range(count):
        while tl.atomic_add(ready + peer, 0, sem="acquire") == 0:
            pass
        tile = tl.load(tiles + peer * 1024 + cell)
        total += tl.dot(tile, tile)  # With a constant operand, stock Triton 3.0 never ends its compile.
    tl.store(sums + me * 1024 + cell, total)


KERNEL, GRID, NUM_WARPS = product_after_acquire, (4,), 4


def args() -> dict[str, Any]:
    return {
        "tiles": np.zeros((4, 1024), np.float16),
        "ready": np.zeros(4, np.int32),
        "sums": np.zeros((4, 1024), np.float32),
        "count": 4,
    }


def check(a: dict[str, Any]) -> None:
    assert (a["sums"] == 32 * 4).all(), "a tile was loaded before its acquire"

"""A work queue marks each row in place, and counts those that were unmarked.

`mark_in` and `mark_out` are the same tensor, so a late wave can see the new mark. Stock has no barrier
under the branch on it, and the repair's must not part the waves.
"""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(queue, x, sums, mark_in, mark_out, fresh, n, BLOCK: tl.constexpr):
    row = tl.atomic_add(queue, 1, sem="relaxed")
    while row < n:
        tl.store(sums + row, tl.sum(tl.load(x + row * BLOCK + tl.arange(0, BLOCK))))
        marked = tl.load(mark_in + row)
        tl.store(mark_out + row, 1)
        if marked == 0:
            tl.atomic_add(fresh, 1)
        row = tl.atomic_add(queue, 1, sem="relaxed")


KERNEL, GRID, NUM_WARPS = kernel, (4,), 4
X = np.random.default_rng(0).integers(0, 100, (32, 256)).astype(np.int32)


def args():
    mark = (np.arange(32) % 4 == 0).astype(np.int32)
    return {
        "queue": np.zeros(1, np.int32),
        "x": X,
        "sums": np.zeros(32, np.int32),
        "mark_in": mark,
        "mark_out": mark,
        "fresh": np.zeros(1, np.int32),
        "n": 32,
        "BLOCK": 256,
    }


def check(a):
    assert (a["sums"] == X.sum(1)).all(), f"{(a['sums'] != X.sum(1)).sum()} of 32 sums are wrong"
    assert a["fresh"][0] == 24 and a["mark_out"].all()

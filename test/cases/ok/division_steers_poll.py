"""Where a normalised row is large, a program notes a changing counter. All its waves must note one value."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(x, n, counter, seen):
    tl.atomic_add(counter, 1, sem="relaxed")
    row = tl.load(x + tl.arange(0, 128)) / n
    if tl.max(row) > 1:
        tl.store(seen + tl.program_id(0) * 256 + tl.arange(0, 256), tl.load(counter, volatile=True))
    for _ in range(20):
        tl.atomic_add(counter, 1, sem="relaxed")


KERNEL, GRID, NUM_WARPS = kernel, (8,), 4


def args():
    return dict(
        x=np.full(128, 8, np.float32), n=4.0, counter=np.zeros(1, np.int32), seen=np.zeros((8, 256), np.int32)
    )


def check(a):
    assert (a["seen"] == a["seen"][:, :1]).all(), a["seen"][:, ::64].tolist()

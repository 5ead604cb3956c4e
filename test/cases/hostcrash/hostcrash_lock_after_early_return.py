"""Programs pick a row on either side of a branch. Some return early, and the rest add under a lock."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(job, lock, rows, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    lane = tl.arange(0, BLOCK)
    kind = tl.load(job + pid)
    if kind < 2:
        if kind == 0:
            return
        row = rows + lane
    else:
        row = rows + BLOCK + lane
    while tl.atomic_cas(lock, 0, 1) != 0:
        pass
    tl.store(row, tl.load(row) + pid)
    tl.atomic_xchg(lock, 0)


KERNEL, GRID, NUM_WARPS = kernel, (6,), 2
EXPECTED_OUTCOME = ("compile-error", "ok")  # Triton 3.6.0 cannot compile it, with the plugin or without.


def args():
    return {
        "job": np.array([0, 1, 2, 0, 2, 1], np.int32),
        "lock": np.zeros(1, np.int32),
        "rows": np.zeros((2, 128), np.int32),
        "BLOCK": 128,
    }


def check(a):
    assert (a["rows"] == 6).all()

"""Six workgroups add their rows into two shared tiles, each tile guarded by a compare-and-swap mutex."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(locks, rows, tiles, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    lane = tl.arange(0, BLOCK)
    group = pid % 2
    row = tl.load(rows + pid * BLOCK + lane)
    held = tl.atomic_cas(locks + group, 0, 1)
    while held == 1:
        held = tl.atomic_cas(locks + group, 0, 1)
    tile = tiles + group * BLOCK + lane
    tl.store(tile, tl.load(tile) + row)
    tl.debug_barrier()  # every warp's stores come before the unlock
    tl.atomic_xchg(locks + group, 0)


KERNEL = kernel
GRID = (6,)
NUM_WARPS = 4


def args():
    return {
        "locks": np.zeros(2, np.int32),
        "rows": np.arange(6 * 256, dtype=np.float32),
        "tiles": np.zeros(2 * 256, np.float32),
        "BLOCK": 256,
    }


def check(a):
    assert (a["locks"] == 0).all()
    assert (a["tiles"] == np.arange(6 * 256).reshape(3, 512).sum(0)).all()

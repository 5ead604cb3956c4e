"""A kernel that only produces: it stores a tile, and signals by an atomic at the default order."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(x, tiles, group, flags, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    at = pid * BLOCK + tl.arange(0, BLOCK)
    tl.store(tiles + at, tl.load(x + at))
    tl.debug_barrier()
    tl.atomic_add(flags + tl.load(group + pid), 1)


KERNEL, GRID, NUM_WARPS = kernel, (2,), 4
X = np.arange(2048, dtype=np.int32)


def args():
    return {
        "x": X,
        "tiles": np.zeros_like(X),
        "group": np.zeros(2, np.int32),
        "flags": np.zeros(1, np.int32),
        "BLOCK": 1024,
    }


def check(a):
    assert (a["tiles"] == X).all() and a["flags"][0] == 2

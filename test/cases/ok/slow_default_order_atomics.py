"""A histogram at the default order, which the last program to finish scans. Its loop needs no barrier."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(x, bins, done, out, n, BLOCK: tl.constexpr):
    for start in range(tl.program_id(0) * BLOCK, n, tl.num_programs(0) * BLOCK):
        tl.atomic_add(bins + tl.load(x + start + tl.arange(0, BLOCK)), 1)
    tl.debug_barrier()
    if tl.atomic_add(done, 1) == tl.num_programs(0) - 1:
        each = tl.arange(0, 256)
        tl.store(out + each, tl.cumsum(tl.load(bins + each)))


KERNEL, GRID, NUM_WARPS = kernel, (4,), 4
X = np.random.default_rng(0).integers(0, 256, 32768).astype(np.int32)


def args():
    zeros = {"bins": np.zeros(256, np.int32), "done": np.zeros(1, np.int32), "out": np.zeros(256, np.int32)}
    return {"x": X, **zeros, "n": X.size, "BLOCK": 256}


def check(a):
    assert (a["out"] == np.bincount(X, minlength=256).cumsum()).all()

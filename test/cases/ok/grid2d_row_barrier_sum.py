"""On a 2-D grid each row has its own barrier; past it, every workgroup adds up the partial sums of its
row."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(x, partial, arrived, out, COLS: tl.constexpr, BLOCK: tl.constexpr):
    row = tl.program_id(1)
    me = row * COLS + tl.program_id(0)
    tl.store(partial + me, tl.sum(tl.load(x + me * BLOCK + tl.arange(0, BLOCK))))
    tl.debug_barrier()
    tl.atomic_add(arrived + row, 1, sem="release")
    here = tl.atomic_add(arrived + row, 0, sem="acquire")
    while here < tl.num_programs(0):
        here = tl.atomic_add(arrived + row, 0, sem="acquire")
    tl.debug_barrier()
    tl.store(out + me, tl.sum(tl.load(partial + row * COLS + tl.arange(0, COLS))))


KERNEL = kernel
GRID = (4, 3)
NUM_WARPS = 2


def args():
    return {
        "x": np.arange(12 * 128, dtype=np.int32),
        "partial": np.zeros(12, np.int32),
        "arrived": np.zeros(3, np.int32),
        "out": np.zeros(12, np.int32),
        "COLS": 4,
        "BLOCK": 128,
    }


def check(a):
    assert (a["arrived"] == 4).all()
    assert (a["out"].reshape(3, 4) == np.arange(12 * 128).reshape(3, -1).sum(1)[:, None]).all()

"""Each workgroup lowers its own row by one until the masked maximum is zero, counting the steps. No
atomics, no waiting."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(x, steps, n, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    lane = tl.arange(0, BLOCK)
    row = x + pid * BLOCK + lane
    live = lane < n
    count = 0
    top = tl.max(tl.load(row, mask=live, other=0))
    while top > 0:
        tl.store(row, tl.maximum(tl.load(row) - 1, 0), mask=live)
        tl.debug_barrier()
        count += 1
        top = tl.max(tl.load(row, mask=live, other=0))
    tl.store(steps + pid, count)


KERNEL = kernel
GRID = (3,)
NUM_WARPS = 4


def args():
    x = np.zeros((3, 256), np.int32)
    x[:, 200:] = 9
    x[1, 5], x[1, 130], x[2, 199] = 1, 2, 4
    return {"x": x.ravel(), "steps": np.full(3, -1, np.int32), "n": 200, "BLOCK": 256}


def check(a):
    x = a["x"].reshape(3, 256)
    assert a["steps"].tolist() == [0, 2, 4]
    assert (x[:, :200] == 0).all() and (x[:, 200:] == 9).all()

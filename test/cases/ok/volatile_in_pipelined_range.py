"""Sums unchanging rows with volatile loads inside a loop that asks for two pipeline stages. Nobody waits."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(x, out, rows, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    lane = tl.arange(0, BLOCK)
    acc = tl.zeros([BLOCK], tl.float32)
    for r in tl.range(0, rows, num_stages=2):
        acc += tl.load(x + (pid * rows + r) * BLOCK + lane, volatile=True)
    tl.store(out + pid * BLOCK + lane, acc)


KERNEL = kernel
GRID = (2,)
NUM_WARPS = 4


def args():
    return {
        "x": np.arange(2 * 5 * 256, dtype=np.float32),
        "out": np.zeros(512, np.float32),
        "rows": 5,
        "BLOCK": 256,
    }


def check(a):
    assert (a["out"].reshape(2, 256) == np.arange(2 * 5 * 256).reshape(2, 5, 256).sum(1)).all()

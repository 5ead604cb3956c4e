"""Each workgroup publishes a quarter of a board, then re-reads the whole board with volatile loads until
it is full."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(board, out, PART: tl.constexpr, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    lane = tl.arange(0, BLOCK)
    mine = pid * PART + tl.arange(0, PART)
    tl.atomic_add(board + mine, mine + 1, sem="relaxed")
    view = tl.load(board + lane, volatile=True)
    while tl.min(view) == 0:
        view = tl.load(board + lane, volatile=True)
    tl.store(out + pid * BLOCK + lane, view)


KERNEL = kernel
GRID = (4,)
NUM_WARPS = 1


def args():
    return {"board": np.zeros(256, np.int32), "out": np.zeros(4 * 256, np.int32), "PART": 64, "BLOCK": 256}


def check(a):
    assert (a["board"] == np.arange(256) + 1).all()
    assert (a["out"].reshape(4, 256) == np.arange(256) + 1).all()

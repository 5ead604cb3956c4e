"""Every warp writes its part of a tile, then one release publishes it: no explicit barrier.
Correct only where an atomic's ordering covers the whole program, as it does from Triton 3.9 on."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(tiles, arrived, out, N: tl.constexpr, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    lane = tl.arange(0, BLOCK)
    tl.store(tiles + pid * BLOCK + lane, pid * BLOCK + lane + 1)
    tl.atomic_add(arrived, 1, sem="release")
    while tl.atomic_add(arrived, 0, sem="acquire") < N:
        pass
    tl.store(out + pid * BLOCK + lane, tl.load(tiles + (pid + 1) % N * BLOCK + lane))


KERNEL = kernel
GRID = (4,)
NUM_WARPS = 8


def args():
    return {
        "tiles": np.zeros(4 * 512, np.int32),
        "arrived": np.zeros(1, np.int32),
        "out": np.zeros(4 * 512, np.int32),
        "N": 4,
        "BLOCK": 512,
    }


def check(a):
    assert (a["out"] == np.roll(np.arange(4 * 512) + 1, -512)).all()

"""The host moves a pipelined loop's first load above a call that waits, even with no dot in the loop.

Generated for gfx90a, the hcu profile and buffer ops on.
"""

import numpy as np
import triton
import triton.language as tl


@triton.jit(noinline=True)
def wait(flag):
    while tl.atomic_add(flag, 0, sem="acquire") == 0:
        pass


@triton.jit
def kernel(tiles, ready, out, three):
    pid = tl.program_id(0)
    square = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]
    for tile in tl.static_range(3):
        tl.store(tiles + (pid * 3 + tile) * 256 + square, 1.0)
    tl.atomic_xchg(ready + pid, 1)
    theirs = tiles + (1 - pid) * 768 + square
    wait(ready + 1 - pid)
    total = tl.zeros([16, 16], tl.float32)
    for trip in tl.range(three, num_stages=3):
        total += tl.load(theirs + trip * 256)
    tl.store(out + pid, tl.sum(total))


KERNEL, GRID, NUM_WARPS = kernel, (2,), 1


def args():
    tiles, ready = np.zeros(2 * 768, np.float16), np.zeros(2, np.int32)
    return {"tiles": tiles, "ready": ready, "out": np.zeros(2, np.float32), "three": 3}


def check(a):
    assert (a["out"] == 768).all()

"""LLVM threads the test of the mask past the first wait, and into the second.

Generated for gfx942, the hcu profile and buffer ops on.
"""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(out, two, work):
    pid = tl.program_id(0)
    lane = tl.arange(0, 128)
    counter0 = (work + 0).to(tl.pointer_type(tl.float32))
    acc = pid
    tl.atomic_add(counter0, tl.full((), 1, tl.float32))
    seen1 = tl.load(counter0, mask=two > 0, other=0, volatile=True)
    tries2 = 0
    while (seen1 != tl.full((), 3, tl.float32)) & (tries2 < two):
        seen1 = tl.load(counter0, mask=two > 0, other=0, volatile=True)
        tries2 += 1
    while seen1 != tl.full((), 3, tl.float32):
        seen1 = tl.load(counter0, mask=two > 0, other=0, volatile=True)
    acc += seen1.to(tl.int32)
    tl.store(out + pid * 128 + lane, acc)


KERNEL = kernel
GRID = (3,)
NUM_WARPS = 2
BLOCK = 128
LANE = np.arange(BLOCK)


def args():
    return {
        "out": np.zeros(3 * BLOCK, np.int32),
        "two": 2,
        "work": np.concatenate([np.array([0, 7], np.float32).view(np.int32)]),
    }


def check(a):
    assert (a["out"].reshape(-1, BLOCK).T == [3, 4, 5]).all()
    assert a["work"][0:2].view(np.float32)[:2].tolist() == [3, 7]

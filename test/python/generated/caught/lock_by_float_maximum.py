"""The operand is a 64-bit constant, whose upper half Triton 3.4's LLVM can lose.

Generated for gfx942, the portable profile and buffer ops off.
"""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(out, two, work):
    pid = tl.program_id(0)
    lane = tl.arange(0, 256)
    lock0 = (work + 0).to(tl.pointer_type(tl.float64))
    tile5 = work + 4
    acc = pid
    seen1 = tl.full((), 1, tl.float64)
    while seen1 != tl.full((), 0, tl.float64):
        seen1 = tl.atomic_max(lock0, tl.full((), 1, tl.float64), scope="sys")
    pointers4 = tile5 + 0 * 256 + (lane + 64 * pid) % 256
    value6 = tl.load(pointers4)
    tl.store(pointers4, value6 + pid + 1)
    tl.atomic_xchg(lock0, tl.full((), 0, tl.float64), sem="release")
    tl.store(out + pid * 256 + lane, acc)


KERNEL = kernel
GRID = (4,)
NUM_WARPS = 8
BLOCK = 256
LANE = np.arange(BLOCK)


def args():
    return {
        "out": np.zeros(4 * BLOCK, np.int32),
        "two": 2,
        "work": np.concatenate(
            [np.array([0, 7], np.float64).view(np.int32), np.array([0] * 256, np.int32).view(np.int32)]
        ),
    }


def check(a):
    assert (a["out"].reshape(-1, BLOCK).T == [0, 1, 2, 3]).all()
    assert a["work"][0:4].view(np.float64)[:2].tolist() == [0, 7]
    assert np.all(a["work"][4:260].view(np.int32)[:256].reshape(-1, BLOCK) == 10)

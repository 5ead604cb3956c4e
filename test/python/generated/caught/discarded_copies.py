"""Generated for gfx90a, the hcu profile and buffer ops on."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(out, two, baton1, tile6):
    pid = tl.program_id(0)
    lane = tl.arange(0, 128)
    acc = pid
    for i0 in range(two):
        seen2 = tl.atomic_add(baton1 + i0, tl.full((), 0, tl.int32))
        while seen2 < (pid + 1):
            seen2 = tl.atomic_add(baton1 + i0, tl.full((), 0, tl.int32))
        acc += tl.minimum(seen2.to(tl.int32), pid + 1)
        pointers5 = tile6 + i0 * 128 + (lane + 64 * pid) % 128
        value7 = tl.load(pointers5)
        tl.store(pointers5, value7 + pid + 1)
        tl.atomic_xchg(baton1 + i0, (pid + 2))
    left8 = lane % (pid + two)
    trips10 = 0
    most9 = tl.max(tl.reshape(tl.trans(tl.reshape(left8, [16, 8])), [128]) * (lane + 1))
    while most9 > 0:
        left8 -= 1
        trips10 += 1
        most9 = tl.max(tl.reshape(tl.trans(tl.reshape(left8, [16, 8])), [128]) * (lane + 1))
    acc += trips10
    tl.store(out + pid * 128 + lane, acc)


KERNEL = kernel
GRID = (3,)
NUM_WARPS = 4
BLOCK = 128
LANE = np.arange(BLOCK)


def args():
    return {
        "out": np.zeros(3 * BLOCK, np.int32),
        "two": 2,
        "baton1": np.array([1, 1, 7], np.int32),
        "tile6": np.array([0] * 256, np.int32),
    }


def check(a):
    assert (a["out"].reshape(-1, BLOCK).T == [3, 7, 11]).all()
    assert a["baton1"].tolist() == [4, 4, 7]
    assert np.all(a["tile6"].reshape(-1, BLOCK) == 6)

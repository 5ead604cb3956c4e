"""Generated for gfx90a, the hcu profile and buffer ops on."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(out, two, work, table):
    pid = tl.program_id(0)
    lane = tl.arange(0, 512)
    own0 = tl.load(table + 0).to(tl.pointer_type(tl.int32))
    seen1 = work + 0
    acc = pid
    acc += tl.load(own0 + pid * 512 + 0)
    tl.store(own0 + pid * 512 + 0, 15)
    tl.store(seen1 + pid * 512 + lane, tl.load(own0 + pid * 512 + lane))
    acc += tl.atomic_add(own0 + pid * 512 + 0, 1)
    tl.store(out + pid * 512 + lane, acc)


KERNEL = kernel
GRID = (2,)
NUM_WARPS = 4
BLOCK = 512
LANE = np.arange(BLOCK)


def args():
    return {
        "out": np.zeros(2 * BLOCK, np.int32),
        "two": 2,
        "work": np.concatenate([np.array([0] * 1024, np.int32).view(np.int32)]),
        "table": [np.array([5] * 1024, np.int32)],
    }


def check(a):
    assert (a["out"].reshape(-1, BLOCK).T == [20, 21]).all()
    assert np.all(a["work"][0:1024].view(np.int32)[:1024].reshape(-1, BLOCK) == np.where(LANE == 0, 15, 5))
    assert np.all(a["table"][0].reshape(-1, BLOCK) == np.where(LANE == 0, 16, 5))

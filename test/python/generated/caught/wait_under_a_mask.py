"""Generated for gfx90a, the hcu profile and buffer ops on."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def poll(counter, two):
    cell = counter + tl.zeros([1], tl.int32)
    return tl.min(tl.load(cell, mask=two > 0, other=0, volatile=True, cache_modifier=".cg")).to(tl.float16)


@triton.jit
def kernel(out, two, work):
    pid = tl.program_id(0)
    lane = tl.arange(0, 32)
    counter0 = (work + 0).to(tl.pointer_type(tl.float16))
    data1 = work + 2
    copy2 = work + 98
    acc = pid
    tl.store(data1 + pid * 32 + lane, pid * 32 + lane)
    tl.atomic_add(counter0, tl.full((), 1, tl.float16), sem="release")
    seen3 = poll(counter0, two)
    tries4 = 0
    while (seen3 < tl.full((), 3, tl.float16)) & (tries4 < 3):
        seen3 = poll(counter0, two)
        tries4 += 1
    while seen3 < tl.full((), 3, tl.float16):
        seen3 = poll(counter0, two)
    tl.atomic_cas(counter0, tl.full((), 0, tl.float16), tl.full((), 0, tl.float16))
    acc += seen3.to(tl.int32)
    tl.store(copy2 + pid * 32 + lane, tl.load(data1 + (pid + 1) % 3 * 32 + 31 - lane))
    tl.store(out + pid * 32 + lane, acc)


KERNEL = kernel
GRID = (3,)
NUM_WARPS = 1
BLOCK = 32
LANE = np.arange(BLOCK)


def args():
    return {
        "out": np.zeros(3 * BLOCK, np.int32),
        "two": 2,
        "work": np.pad(np.array([0, 7], np.float16).view(np.int32), (0, 193)),
    }


def check(a):
    assert (a["out"].reshape(-1, BLOCK).T == [3, 4, 5]).all()
    assert a["work"][0:2].view(np.float16)[:2].tolist() == [3, 7]
    copies = a["work"][98:194].reshape(-1, BLOCK)
    assert ((copies + LANE + 1).T == [2 * BLOCK, 3 * BLOCK, BLOCK]).all()

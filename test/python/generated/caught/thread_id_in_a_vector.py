"""Generated for gfx942, the hcu profile and buffer ops off."""

import numpy as np
import triton
import triton.language as tl


@triton.jit(noinline=True)
def part6(acc, numbers4, kept5):
    pid = tl.program_id(0)
    tl.store(
        kept5 + pid * 1024 + tl.arange(0, 1024),
        tl.reshape(tl.trans(tl.reshape(tl.load(numbers4 + tl.arange(0, 1024)), [128, 8])), [1024]),
    )
    return acc


@triton.jit
def part11(acc, two, own1, bins2, kept3, numbers4, kept5, table10):
    pid = tl.program_id(0)
    lane = tl.arange(0, 1024)
    tl.store(
        kept3 + pid * 16 + tl.arange(0, 16),
        tl.atomic_cas(
            bins2 + pid * 16 + tl.arange(0, 16),
            tl.full([16], 100, tl.int32),
            tl.full([16], 3, tl.int32),
            sem="relaxed",
            scope="sys",
        ),
    )
    value0 = tl.load(own1 + pid)
    acc = part6(acc, numbers4, kept5)
    tl.atomic_add(own1 + pid, 1, sem="acquire")
    acc += value0
    left7 = lane % (pid + two)
    trips9 = 0
    most8 = tl.max(tl.load(table10 + left7, mask=left7 > 0, other=0))
    while most8 > 0:
        left7 -= 1
        trips9 += 1
        most8 = tl.max(tl.load(table10 + left7, mask=left7 > 0, other=0))
    acc += trips9
    return acc


@triton.jit
def kernel(out, two, own1, bins2, kept3, numbers4, kept5, table10):
    pid = tl.program_id(0)
    lane = tl.arange(0, 1024)
    acc = pid
    acc = part11(acc, two, own1, bins2, kept3, numbers4, kept5, table10)
    tl.store(out + pid * 1024 + lane, acc)


KERNEL = kernel
GRID = (2,)
NUM_WARPS = 8
BLOCK = 1024
LANE = np.arange(BLOCK)


def args():
    return {
        "out": np.zeros(2 * BLOCK, np.int32),
        "two": 2,
        "own1": np.array([9, 9, 7], np.int32),
        "bins2": np.array([100] * 32 + [7], np.int32),
        "kept3": np.array([0] * 32, np.int32),
        "numbers4": np.array([*list(range(1024)), 7], np.int32),
        "kept5": np.array([0] * 2048, np.int32),
        "table10": np.array([*list(range(8)), 7], np.int32),
    }


def check(a):
    assert (a["out"].reshape(-1, BLOCK).T == [10, 12]).all()
    assert a["own1"].tolist() == [10, 10, 7]
    assert a["bins2"].tolist() == [3] * 32 + [7]
    assert np.all(a["kept3"].reshape(-1, 16) == 100)
    assert np.all(a["kept5"].reshape(-1, 1024) == np.arange(1024).reshape(-1, 8).T.ravel())
    assert a["table10"].tolist() == [*list(range(8)), 7]

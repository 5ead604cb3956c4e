"""A wait uses the result of an atomic on a small tensor, which Triton 3.4 gives only to its owner."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(out, two, flags0, data1, copy2):
    pid = tl.program_id(0)
    lane = tl.arange(0, 256)
    acc = pid
    tl.store(data1 + pid * 256 + lane, pid * 256 + lane)
    tl.atomic_add(flags0 + pid, tl.full((), 4294967297, tl.int64), scope="sys")
    for peer3 in range(4):
        seen4 = tl.min(
            tl.atomic_min(
                flags0 + peer3 + tl.zeros([1], tl.int32),
                tl.full((), 425201762403, tl.int64),
                sem="acquire",
                scope="sys",
            )
        ).to(tl.int64)
        while seen4 == tl.full((), 0, tl.int64):
            seen4 = tl.min(
                tl.atomic_min(
                    flags0 + peer3 + tl.zeros([1], tl.int32),
                    tl.full((), 425201762403, tl.int64),
                    sem="acquire",
                    scope="sys",
                )
            ).to(tl.int64)
        acc += (seen4 >> 32).to(tl.int32)
    tl.store(copy2 + pid * 256 + lane, tl.load(data1 + (pid + 1) % 4 * 256 + 255 - lane))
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
        "flags0": np.array([0, 0, 0, 0, 30064771079], np.int64),
        "data1": np.full(4 * BLOCK, 0, np.int32),
        "copy2": np.full(4 * BLOCK, 0, np.int32),
    }


def check(a):
    assert (a["out"].reshape(-1, BLOCK).T == [4, 5, 6, 7]).all()
    assert a["flags0"].tolist() == [4294967297, 4294967297, 4294967297, 4294967297, 30064771079]
    assert ((np.array([1, 2, 3, 0]) + 1) * BLOCK == (a["copy2"].reshape(-1, BLOCK) + LANE + 1).T).all()

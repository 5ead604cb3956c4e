"""Two workgroups meet at a u32 counter polled by adding zero; workgroup 0 copies a tile first and so is
late."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(counter, src, dst, seen, N: tl.constexpr, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    if pid == 0:
        lane = tl.arange(0, BLOCK)
        tl.store(dst + lane, tl.load(src + lane) * 2)
    tl.atomic_add(counter, 1, sem="release")
    here = tl.atomic_add(counter, 0)
    while here < N:
        here = tl.atomic_add(counter, 0)
    tl.store(seen + pid, here)


KERNEL = kernel
GRID = (2,)
NUM_WARPS = 1


def args():
    return {
        "counter": np.zeros(1, np.uint32),
        "src": np.arange(128, dtype=np.int32),
        "dst": np.zeros(128, np.int32),
        "seen": np.zeros(2, np.uint32),
        "N": 2,
        "BLOCK": 128,
    }


def check(a):
    assert a["counter"][0] == 2
    assert (a["seen"] == 2).all()
    assert (a["dst"] == 2 * np.arange(128)).all()

"""Reads the newest version number, waits until that version is ready, and copies it."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(newest, ready, data, out, versions, N: tl.constexpr):
    lane = tl.arange(0, N)
    pid = tl.program_id(0)
    if pid == 0:
        for v in range(1, versions):
            tl.atomic_xchg(newest, v, sem="relaxed")
            tl.store(data + v * N + lane, 7, cache_modifier=".wt")
            tl.debug_barrier()
            tl.atomic_xchg(ready + v, 1, sem="release")
    else:
        v = tl.load(newest, volatile=True, cache_modifier=".cv")
        while tl.load(ready + v, volatile=True, cache_modifier=".cv") == 0:
            pass
        tl.store(out + (pid - 1) * N + lane, tl.atomic_add(data + v * N + lane, 0, sem="relaxed"))


KERNEL, GRID, NUM_WARPS = kernel, (9,), 4


def args():
    ready, data = np.zeros(16, np.int32), np.zeros((16, 256), np.int32)
    ready[0], data[0] = 1, 7
    return {
        "newest": np.zeros(1, np.int32),
        "ready": ready,
        "data": data,
        "out": np.zeros(8 * 256, np.int32),
        "versions": 16,
        "N": 256,
    }


def check(a):
    assert (a["out"] == 7).all()

"""A pipelined loop with no matrix product follows a wait in a noinline function."""

import numpy as np
import triton
import triton.language as tl


@triton.jit(noinline=True)
def wait_for(flag):
    while tl.atomic_add(flag, 0, sem="acquire") == 0:
        pass


@triton.jit
def kernel(rows, ready, out, steps):
    pid, lane = tl.program_id(0), tl.arange(0, 256)
    for step in tl.static_range(3):
        tl.store(rows + (pid * 3 + step) * 256 + lane, 1.0)
    tl.atomic_xchg(ready + pid, 1, sem="release")
    theirs = rows + (1 - pid) * 768 + lane
    wait_for(ready + 1 - pid)
    total = tl.zeros([256], tl.float32)
    for trip in tl.range(steps, num_stages=3):
        total += tl.load(theirs + trip * 256)
    tl.store(out + pid * 256 + lane, total)


KERNEL, GRID, NUM_WARPS = kernel, (2,), 4


def args():
    rows, out = np.zeros(2 * 768, np.float32), np.zeros(512, np.float32)
    return {"rows": rows, "ready": np.zeros(2, np.int32), "out": out, "steps": 3}


def check(a):
    assert (a["out"] == 3).all()

"""A pipelined dot loop follows a wait in a noinline function. Its first loads must stay after the wait."""

import numpy as np
import triton
import triton.language as tl


@triton.jit(noinline=True)
def wait_for(flag):
    while tl.atomic_add(flag, 0, sem="acquire") == 0:
        pass


@triton.jit
def kernel(stage, w, ready, steps, M: tl.constexpr):
    pid = tl.program_id(0)
    cell = tl.arange(0, M)[:, None] * M + tl.arange(0, M)[None, :]
    source = stage + pid * M * M + cell
    wait_for(ready + pid)
    acc = tl.zeros([M, M], tl.float32)
    for k in range(steps):
        acc = tl.dot(tl.load(source + k * 4 * M * M), tl.load(w + k * M * M + cell), acc)
    tl.store(source + M * M, acc.to(tl.float16))
    tl.debug_barrier()
    tl.atomic_xchg(ready + pid + 1, 1, sem="release")


KERNEL, GRID, NUM_WARPS = kernel, (3,), 4
W = np.stack([np.roll(np.eye(32), 1, 1)] * 3).astype(np.float16)


def args():
    stage = np.zeros((3, 4, 32, 32), np.float16)
    stage[0, 0] = np.arange(1024).reshape(32, 32)
    return {"stage": stage, "w": W, "ready": np.array([1, 0, 0, 0], np.int32), "steps": 3, "M": 32}


def check(a):
    want = np.roll(a["stage"][0, 0], 3, 1)
    assert (a["stage"][0, 3] == want).all(), f"{(a['stage'][0, 3] != want).sum()} of 1024 differ"

"""A GEMM's pointers are computed, then a noinline function waits for the operand, then the loop runs."""

import numpy as np
import triton
import triton.language as tl


@triton.jit(noinline=True)
def wait(flag):
    while tl.atomic_add(flag, 0, sem="acquire") == 0:
        pass


@triton.jit
def kernel(a, b, c, ready, K, T: tl.constexpr):
    r = tl.arange(0, T)
    square = r[:, None] * T + r[None, :]
    pid = tl.program_id(0)
    for k in range(K):
        tl.store(a + (pid * K + k) * T * T + square, tl.full([T, T], 1, tl.float16))
    tl.debug_barrier()
    tl.atomic_xchg(ready + pid, 1, sem="release")
    left, right = a + (1 - pid) * K * T * T + square, b + square
    wait(ready + 1 - pid)
    acc = tl.zeros([T, T], tl.float32)
    for _ in range(K):
        acc += tl.dot(tl.load(left), tl.load(right))
        left += T * T
        right += T * T
    tl.store(c + pid * T * T + square, acc)


KERNEL, GRID, NUM_WARPS = kernel, (2,), 4


def args():
    return {
        "a": np.zeros(2 * 2 * 1024, np.float16),
        "b": np.ones(2 * 1024, np.float16),
        "c": np.zeros(2 * 1024, np.float32),
        "ready": np.zeros(2, np.int32),
        "K": 2,
        "T": 32,
    }


def check(a):
    assert (a["c"] == 64).all()

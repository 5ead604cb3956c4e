"""A recurrence through memory, with a product, a running sum and a barrier at each step."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(done, states, w, out, steps, T: tl.constexpr):
    c = tl.arange(0, T)
    tile = c[:, None] * T + c[None, :]
    src, wp = states + tile, w + tile
    total = tl.zeros([T, T], tl.float32)
    for _ in range(steps):
        nxt = tl.dot(tl.load(src), tl.load(wp))
        src += T * T
        wp += T * T
        tl.store(src, nxt.to(tl.float16))
        total += nxt
        tl.debug_barrier()
    tl.store(out + tile, total)
    tl.atomic_add(done, 1, sem="release")


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4


def args():
    g = np.random.default_rng(3)
    states = np.zeros((5, 32, 32), np.float16)
    states[0] = g.integers(1, 9, (32, 32))
    w = np.stack([np.eye(32, dtype=np.float16)[g.permutation(32)] for _ in range(4)])
    return {
        "done": np.zeros(1, np.int32),
        "states": states,
        "w": w,
        "out": np.zeros((32, 32), np.float32),
        "steps": 4,
        "T": 32,
    }


def check(a):
    for s in range(4):
        assert (a["states"][s + 1] == a["states"][s] @ a["w"][s]).all(), s

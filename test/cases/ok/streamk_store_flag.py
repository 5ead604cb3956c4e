"""The stream-K fix-up as published for AMD cards: store the partial, meet at a barrier, and store the flag.

No atomic releases, and Hygon's barrier does not wait for vector memory.
"""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(x, partials, locks, out, n, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    lane = tl.arange(0, BLOCK)
    acc = tl.load(x + pid * BLOCK + lane) * 2
    if pid != 0:
        tl.store(partials + pid * BLOCK + lane, acc, cache_modifier=".wt")
        tl.debug_barrier()
        tl.store(locks + pid, 1, cache_modifier=".wt")
    else:
        for peer in range(1, n):
            while tl.load(locks + peer, cache_modifier=".cv", volatile=True) != 1:
                pass
            acc += tl.load(partials + peer * BLOCK + lane, cache_modifier=".cv")
        tl.store(out + lane, acc)


KERNEL, GRID, NUM_WARPS = kernel, (4,), 4
X = np.arange(4096, dtype=np.float32).reshape(4, 1024)


def args():
    return {
        "x": X,
        "partials": np.zeros_like(X),
        "locks": np.zeros(4, np.int32),
        "out": np.zeros(1024, np.float32),
        "n": 4,
        "BLOCK": 1024,
    }


def check(a):
    assert (a["out"] == 2 * X.sum(0)).all(), f"{(a['out'] != 2 * X.sum(0)).sum()} of 1024 sums are wrong"

"""Split-K fix-up: workgroup 0 spins on each peer's flag with a volatile ".cv" load, then adds that peer's
partial."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(x, partial, ready, out, n, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    lane = tl.arange(0, BLOCK)
    acc = tl.load(x + pid * BLOCK + lane) * 2
    if pid == 0:
        for peer in range(1, n):
            while tl.load(ready + peer, cache_modifier=".cv", volatile=True) == 0:
                pass
            tl.atomic_xchg(ready + peer, 2, sem="acquire")  # the spin alone orders nothing
            tl.debug_barrier()
            acc += tl.load(partial + peer * BLOCK + lane)
        tl.store(out + lane, acc)
    else:
        tl.store(partial + pid * BLOCK + lane, acc)
        tl.debug_barrier()
        tl.atomic_xchg(ready + pid, 1, sem="release")


KERNEL = kernel
GRID = (4,)
NUM_WARPS = 2


def args():
    return {
        "x": np.arange(512, dtype=np.float32),
        "partial": np.zeros(512, np.float32),
        "ready": np.zeros(4, np.int32),
        "out": np.zeros(128, np.float32),
        "n": 4,
        "BLOCK": 128,
    }


def check(a):
    assert a["ready"].tolist() == [0, 2, 2, 2]
    assert (a["out"] == 2 * np.arange(512).reshape(4, 128).sum(0)).all()

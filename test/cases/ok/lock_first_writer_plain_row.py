"""Under a lock, a plain flag says whether to overwrite or add to a row. Neither branch has a barrier."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(x, lock, used, grad, BLOCK: tl.constexpr):
    lane = tl.arange(0, BLOCK)
    part = tl.load(x + tl.program_id(0) * BLOCK + lane)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    if tl.load(used) == 0:
        tl.store(used, 1)
    else:
        part += tl.load(grad + lane)
    tl.store(grad + lane, part)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


KERNEL, GRID, NUM_WARPS = kernel, (4,), 4


def args():
    return {
        "x": np.ones((4, 256), np.float32),
        "lock": np.zeros(1, np.int32),
        "used": np.zeros(1, np.int32),
        "grad": np.full(256, 5000, np.float32),
        "BLOCK": 256,
    }


def check(a):
    assert (a["grad"] == 4).all(), f"grad holds {sorted(set(a['grad'].tolist()))}, not 4"

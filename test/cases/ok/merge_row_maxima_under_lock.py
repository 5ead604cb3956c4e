"""Flash-decoding's merge under a lock. Each wave loads its own copy of 16 maxima, which are then replaced."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(parts, part_max, lock, out, out_max, HEADS: tl.constexpr, DIM: tl.constexpr):
    pid = tl.program_id(0)
    head = tl.arange(0, HEADS)
    cell = head[:, None] * DIM + tl.arange(0, DIM)[None, :]
    mine, my_max = tl.load(parts + pid * HEADS * DIM + cell), tl.load(part_max + pid * HEADS + head)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    old = tl.load(out_max + head)
    new = tl.maximum(old, my_max)
    tl.store(
        out + cell, tl.load(out + cell) * tl.exp2(old - new)[:, None] + mine * tl.exp2(my_max - new)[:, None]
    )
    tl.store(out_max + head, new)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


KERNEL, GRID, NUM_WARPS = kernel, (6,), 4
RANDOM = np.random.default_rng(0)
PARTS, MAXIMA = (
    RANDOM.integers(0, 9, (6, 16, 64)).astype(np.float32),
    RANDOM.integers(0, 6, (6, 16)).astype(np.float32),
)


def args():
    return {
        "parts": PARTS,
        "part_max": MAXIMA,
        "lock": np.zeros(1, np.int32),
        "out": np.zeros((16, 64), np.float32),
        "out_max": np.zeros(16, np.float32),
        "HEADS": 16,
        "DIM": 64,
    }


def check(a):
    assert np.allclose(a["out"], (PARTS * np.exp2(MAXIMA - MAXIMA.max(0))[:, :, None]).sum(0))

"""Odd workgroups write a tile and raise a flag; each even partner waits for the flag and reads the tile
backwards."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(ready, payload, out, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    pair = pid // 2
    lane = tl.arange(0, BLOCK)
    if pid % 2 == 1:
        tl.store(payload + pair * BLOCK + lane, lane * 3 + pid)
        tl.debug_barrier()
        tl.atomic_xchg(ready + pair, 1, sem="release")
    else:
        up = tl.atomic_cas(ready + pair, 1, 2, sem="acquire")
        while up != 1:
            up = tl.atomic_cas(ready + pair, 1, 2, sem="acquire")
        tl.debug_barrier()
        tl.store(out + pair * BLOCK + lane, tl.load(payload + pair * BLOCK + (BLOCK - 1 - lane)))


KERNEL = kernel
GRID = (4,)
NUM_WARPS = 4


def args():
    return {
        "ready": np.zeros(2, np.int32),
        "payload": np.zeros(512, np.int32),
        "out": np.zeros(512, np.int32),
        "BLOCK": 256,
    }


def check(a):
    assert (a["ready"] == 2).all()
    assert (a["out"].reshape(2, 256) == np.arange(256)[::-1] * 3 + np.array([[1], [3]])).all()

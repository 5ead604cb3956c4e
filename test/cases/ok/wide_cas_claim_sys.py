"""Programs race to claim cells by a system-scope CAS of several elements a thread. Each has one winner."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(owner, won, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    cell = tl.arange(0, BLOCK)
    free = tl.full([BLOCK], -1, tl.int32)
    old = tl.atomic_cas(owner + cell, free, free + 1 + pid, scope="sys")
    tl.store(won + pid * BLOCK + cell, (old == -1).to(tl.int32))


KERNEL, GRID, NUM_WARPS = kernel, (3,), 4


def args():
    return {"owner": np.full(1024, -1, np.int32), "won": np.zeros((3, 1024), np.int32), "BLOCK": 1024}


def check(a):
    assert (a["won"] == (a["owner"] == np.arange(3)[:, None])).all() and (a["won"].sum(0) == 1).all()

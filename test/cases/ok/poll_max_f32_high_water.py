"""Each workgroup keeps offering its f32 level, negative or positive, by atomic max until it sees the
highest one."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(mark, level, seen, top):
    pid = tl.program_id(0)
    mine = tl.load(level + pid)
    now = tl.atomic_max(mark, mine)
    while now < top:
        now = tl.atomic_max(mark, mine)
    tl.store(seen + pid, now)


KERNEL = kernel
GRID = (4,)
NUM_WARPS = 2


def args():
    return {
        "mark": np.array([-100], np.float32),
        "level": np.array([-3.5, 1.25, -0.5, 6.0], np.float32),
        "seen": np.zeros(4, np.float32),
        "top": 6.0,
    }


def check(a):
    assert a["mark"][0] == 6.0
    assert (a["seen"] == 6.0).all()

"""All workgroups go round the loop three times, but only the enabled ones draw tickets from a masked
scalar atomic."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(counter, enabled, drawn, trips):
    pid = tl.program_id(0)
    on = tl.load(enabled + pid) != 0
    i = 0
    ticket = tl.atomic_add(counter, 1, mask=on)
    while i < trips:
        tl.store(drawn + pid * (trips + 1) + i, tl.where(on, ticket, -1))
        i += 1
        ticket = tl.atomic_add(counter, 1, mask=on)
    tl.store(drawn + pid * (trips + 1) + i, tl.where(on, ticket, -1))


KERNEL = kernel
GRID = (5,)
NUM_WARPS = 4


def args():
    return {
        "counter": np.zeros(1, np.int32),
        "enabled": np.array([0, 1, 1, 0, 1], np.int32),
        "drawn": np.full(20, -2, np.int32),
        "trips": 3,
    }


def check(a):
    drawn = a["drawn"].reshape(5, 4)
    assert a["counter"][0] == 12
    assert (drawn[[0, 3]] == -1).all()
    assert sorted(drawn[[1, 2, 4]].ravel()) == list(range(12))
    assert (np.diff(drawn[[1, 2, 4]], axis=1) > 0).all()

"""Workgroups pull item numbers from a shared counter until it runs out, storing one scalar for each item."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(head, out, items):
    item = tl.atomic_add(head, 1)
    while item < items:
        tl.store(out + item, item * item + 5)
        item = tl.atomic_add(head, 1)


KERNEL = kernel
GRID = (3,)
NUM_WARPS = 4


def args():
    return {"head": np.zeros(1, np.int32), "out": np.zeros(12, np.int32), "items": 10}


def check(a):
    assert a["head"][0] == 10 + 3  # each workgroup overshoots exactly once
    assert a["out"].tolist() == [i * i + 5 for i in range(10)] + [0, 0]

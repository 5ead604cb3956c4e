"""A second, unused load through a descriptor stands after an atomic."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def desc_dead_load(src, lock, out):
    d = tl.make_tensor_descriptor(src, [64, 64], [64, 1], [16, 16])
    x = d.load([0, 0])
    t = tl.atomic_add(lock, 1)
    y = d.load([16, 0])
    unused = y + 1  # noqa: F841
    i = tl.arange(0, 16)
    tl.store(out + i[:, None] * 16 + i[None, :], x + t)


KERNEL, GRID, NUM_WARPS = desc_dead_load, (1,), 4


def args():
    return dict(src=np.zeros(4096, np.int32) + 3, lock=np.zeros(1, np.int32), out=np.zeros(256, np.int32))


def check(a):
    assert (a["out"] == 3).all()

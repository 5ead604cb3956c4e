"""A descriptor's atomic add of float16, whose edge parts a pair."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def desc_half_add(dst, n):
    d = tl.make_tensor_descriptor(dst, [16, n], [64, 1], [16, 64])
    d.atomic_add([0, 0], tl.full((16, 64), 1, tl.float16))


KERNEL, GRID, NUM_WARPS = desc_half_add, (1,), 1


def args():
    return dict(dst=np.zeros((16, 64), np.float16), n=33)


def check(a):
    assert (a["dst"][:, :33] == 1).all() and (a["dst"][:, 33:] == 0).all(), a["dst"][0]

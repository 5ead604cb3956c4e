"""A masked f16 add whose pairs come from repeats of the layout's tile."""

import numpy as np
from triton.experimental import gluon
from triton.experimental.gluon import language as gl


@gluon.jit
def kernel(h, n):
    L: gl.constexpr = gl.BlockedLayout([1, 1], [64, 1], [4, 1], [1, 0])
    i = gl.arange(0, 256, gl.SliceLayout(1, L))[:, None] * 2 + gl.arange(0, 2, gl.SliceLayout(0, L))[None, :]
    gl.atomic_add(h + i, gl.full([256, 2], 1, gl.float16, L), mask=i < n, sem="relaxed")


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4


def args():
    return dict(h=np.zeros(512, np.float16), n=5)


def check(a):
    assert (a["h"] == (np.arange(512) < 5)).all(), a["h"][:8]

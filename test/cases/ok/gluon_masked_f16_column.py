"""A masked f16 add on a column, whose layout names the unit axis first."""

import numpy as np
from triton.experimental import gluon
from triton.experimental.gluon import language as gl


@gluon.jit
def kernel(h, n):
    L: gl.constexpr = gl.BlockedLayout([2, 1], [64, 1], [4, 1], [1, 0])
    r = gl.arange(0, 512, gl.SliceLayout(1, L))[:, None]
    gl.atomic_add(h + r, gl.full([512, 1], 1, gl.float16, L), mask=r < n, sem="relaxed")


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4


def args():
    return dict(h=np.zeros(512, np.float16), n=5)


def check(a):
    assert (a["h"] == (np.arange(512) < 5)).all(), a["h"][:8]

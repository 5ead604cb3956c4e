"""A Gluon atomic add on a slice layout, whose copies are not in the top bits of the thread id."""

import numpy as np
from triton.experimental import gluon
from triton.experimental.gluon import language as gl


@gluon.jit
def kernel(cells, out):
    square: gl.constexpr = gl.BlockedLayout([1, 1], [8, 8], [2, 2], [1, 0])
    row = gl.arange(0, 16, gl.SliceLayout(0, square))
    old = gl.atomic_add(cells + row, row + 1)
    gl.store(out + row, old)


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4


def args():
    return dict(cells=np.zeros(16, np.int32), out=np.full(16, -1, np.int32))


def check(a):
    assert (a["cells"] == np.arange(16) + 1).all() and (a["out"] == 0).all(), (a["cells"], a["out"])

"""A Gluon CAS on a vector with a slice layout, which several threads hold."""

import numpy as np
from triton.experimental import gluon
from triton.experimental.gluon import language as gl


@gluon.jit
def kernel(cells, out):
    square: gl.constexpr = gl.BlockedLayout([1, 1], [8, 8], [2, 2], [1, 0])
    layout: gl.constexpr = gl.SliceLayout(1, square)
    row = gl.arange(0, 16, layout)
    old = gl.atomic_cas(cells + row, gl.zeros([16], gl.int32, layout), row + 1)
    gl.store(out + row, old)


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4


def args():
    return {"cells": np.zeros(16, np.int32), "out": np.full(16, -1, np.int32)}


def check(a):
    assert (a["out"] == 0).all()

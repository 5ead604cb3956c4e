"""Symptom: an atomic updates some elements twice and others never, in a layout such as a slice.
Rule: an atomic runs once for each element. The layout says which threads hold copies, and they need not be
    the last ones.
Change: `AtomicRMWOpConversion` in LoadStoreOpToLLVM.cpp must take its predicate from the layout's free
    variables, and not from `tid * elemsPerThread < numElems`.
"""

# REQUIRES: wave64
# RUN: %if executor %{ FileCheck %s --check-prefix=SIM < %outcome %}
# RUN: %if !executor %{ FileCheck %s --check-prefix=IR < %cells %}
# SIM: {{^}}ok
# IR: {{^}}0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15{{$}}

import numpy as np
from triton.experimental import gluon
from triton.experimental.gluon import language as gl


@gluon.jit
def kernel(cells):
    square: gl.constexpr = gl.BlockedLayout([1, 1], [8, 8], [2, 2], [1, 0])
    row = gl.arange(0, 16, gl.SliceLayout(0, square))
    gl.atomic_add(cells + row, row + 1)


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4


def args():
    return dict(cells=np.zeros(16, np.int32))


def check(a):
    assert (a["cells"] == np.arange(16) + 1).all()

"""A Gluon kernel waits on a buffer_load with cache=".cv"."""

import numpy as np
from triton.experimental import gluon
from triton.experimental.gluon import language as gl


@gluon.jit
def kernel(flags, out, n):
    layout: gl.constexpr = gl.BlockedLayout([1], [64], [1], [0])
    lane = gl.arange(0, 64, layout)
    pid = gl.program_id(0)
    gl.atomic_xchg(flags + pid, 1)
    while gl.sum(gl.amd.cdna3.buffer_load(flags, lane, cache=".cv"), 0) < n:
        pass
    gl.store(out + pid, gl.sum(gl.load(flags + lane, volatile=True), 0))


KERNEL, GRID, NUM_WARPS = kernel, (4,), 1


def args():
    return {"flags": np.zeros(64, np.int32), "out": np.zeros(4, np.int32), "n": 4}


def check(a):
    assert (a["out"] == 4).all()

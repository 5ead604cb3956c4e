"""A warp-specialised kernel, each of whose partitions has barriers of its own."""

from triton.experimental import gluon
from triton.experimental.gluon import language as gl


@gluon.jit
def _sum_rows(p, n, WARPS: gl.constexpr):
    lane = gl.arange(0, 128, layout=gl.BlockedLayout([1], [32], [WARPS], [0]))
    for i in range(n):
        gl.store(p + i, gl.sum(gl.load(p + i * 128 + lane), 0))


@gluon.jit
def _main(p, n):
    _sum_rows(p, n, 4)


@gluon.jit
def _worker(q, n):
    _sum_rows(q, n, 2)


@gluon.jit
def warp_specialised(p, q, n):
    gl.warp_specialize([(_main, (p, n)), (_worker, (q, n))], [2], [24])

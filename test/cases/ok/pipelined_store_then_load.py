"""A pipelined, unrolled loop stores a row and loads the same row, thread for thread."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(done, buf, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * n + tl.arange(0, BLOCK)
    for start in tl.range(0, n, BLOCK, num_stages=2, loop_unroll_factor=2):
        tl.store(buf + start + i, (start + i + 1).to(tl.float32))
        tl.store(out + start + i, 2 * tl.load(buf + start + i))
    tl.atomic_add(done, 1, sem="release")


KERNEL, GRID, NUM_WARPS = kernel, (2,), 2


def args():
    return {
        "done": np.zeros(1, np.int32),
        "buf": np.zeros(2048, np.float32),
        "out": np.zeros(2048, np.float32),
        "n": 1024,
        "BLOCK": 128,
    }


def check(a):
    assert (a["out"] == 2 * np.arange(1, 2049)).all(), a["out"][:3]

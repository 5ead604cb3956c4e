"""Each thread waits on a flag of its own, chosen by its thread id as in Triton-distributed."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(flags, data, out, n, N: tl.constexpr):
    pid = tl.program_id(0)
    tl.store(data + pid, pid + 1, cache_modifier=".wt")
    tl.atomic_xchg(flags + pid, 1, sem="release")
    me = tl.inline_asm_elementwise(
        "v_mbcnt_lo_u32_b32 $0, -1, 0", "=v", [], dtype=tl.int32, is_pure=True, pack=1
    )
    while tl.load(flags + me % n, volatile=True, cache_modifier=".cv") == 0:
        pass
    tl.debug_barrier()
    lane = tl.arange(0, N)
    tl.store(out + pid * N + lane, tl.load(data + lane))


KERNEL, GRID, NUM_WARPS = kernel, (8,), 2


def args():
    return {
        "flags": np.zeros(8, np.int32),
        "data": np.zeros(8, np.int32),
        "out": np.zeros((8, 8), np.int32),
        "n": 8,
        "N": 8,
    }


def check(a):
    assert (a["out"] == np.arange(1, 9)).all()

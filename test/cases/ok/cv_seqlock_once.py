"""One try of a seqlock reads the sequence number twice with .cv, outside any loop."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(seq, pair, out, rounds):
    pid = tl.program_id(0)
    if pid == 0:
        for i in range(1, rounds):
            tl.atomic_add(seq, 1, sem="release")
            tl.atomic_xchg(pair, i)
            tl.atomic_xchg(pair + 1, i)
            tl.atomic_add(seq, 1, sem="release")
    else:
        before = tl.load(seq, cache_modifier=".cv")
        x = tl.load(pair, cache_modifier=".cv")
        y = tl.load(pair + 1, cache_modifier=".cv")
        after = tl.load(seq, cache_modifier=".cv")
        tl.store(out + pid, tl.where((before == after) & (before % 2 == 0), x - y, 0))


KERNEL, GRID, NUM_WARPS = kernel, (48,), 1


def args():
    return {
        "seq": np.zeros(1, np.int32),
        "pair": np.zeros(2, np.int32),
        "out": np.zeros(48, np.int32),
        "rounds": 40,
    }


def check(a):
    assert (a["out"] == 0).all()

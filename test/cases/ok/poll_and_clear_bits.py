"""Each workgroup keeps clearing its own bit of a u32 word until the low four bits are gone; high bits
survive."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(word, seen):
    pid = tl.program_id(0)
    keep = (-1 - (1 << pid)).to(tl.uint32)
    bits = tl.atomic_and(word, keep, sem="acq_rel", scope="gpu")
    while (bits & 15) != 0:
        bits = tl.atomic_and(word, keep, sem="acq_rel", scope="gpu")
    tl.store(seen + pid, bits)


KERNEL = kernel
GRID = (4,)
NUM_WARPS = 4


def args():
    return {"word": np.array([0xF00000AF], np.uint32), "seen": np.zeros(4, np.uint32)}


def check(a):
    assert a["word"][0] == 0xF00000A0
    assert (a["seen"] == 0xF00000A0).all()

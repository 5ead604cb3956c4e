"""A ticket goes through v_readfirstlane, and steers a release."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(head, done, out, n, N: tl.constexpr):
    t = tl.atomic_add(head, 1)
    t = tl.inline_asm_elementwise(
        "v_readfirstlane_b32 $0, $1", "=s,v", [t], dtype=tl.int32, is_pure=True, pack=1
    )
    if t < n:
        tl.store(out + t * N + tl.arange(0, N), 1)
        tl.atomic_add(done, 1, sem="release")


KERNEL, GRID, NUM_WARPS = kernel, (3,), 4


def args():
    return dict(
        head=np.zeros(1, np.int32), done=np.zeros(1, np.int32), out=np.zeros(512, np.int32), n=2, N=256
    )


def check(a):
    assert a["out"].all() and a["done"][0] == 2

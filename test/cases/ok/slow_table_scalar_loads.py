"""MoE dispatch to a peer's buffer, whose address comes from a table. `index` and `weight` are only read."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(x, index, weight, peers, flag, tokens, BLOCK: tl.constexpr):
    peer = tl.multiple_of(tl.load(peers).to(tl.pointer_type(tl.float16)), 16)
    lane = tl.arange(0, BLOCK)
    for t in range(tokens):
        tl.store(
            peer + t * BLOCK + lane, tl.load(x + tl.load(index + t) * BLOCK + lane) * tl.load(weight + t)
        )
    tl.debug_barrier()
    tl.atomic_xchg(flag, 1, sem="release", scope="sys")


KERNEL, GRID, NUM_WARPS = kernel, (1,), 4
RANDOM = np.random.default_rng(0)
X, INDEX = RANDOM.integers(-2, 3, (128, 1024)).astype(np.float16), RANDOM.permutation(128).astype(np.int32)


def args():
    return {
        "x": X,
        "index": INDEX,
        "weight": np.ones(128, np.float16),
        "peers": [np.zeros_like(X)],
        "flag": np.zeros(1, np.int32),
        "tokens": 128,
        "BLOCK": 1024,
    }


def check(a):
    assert (a["peers"][0] == X[INDEX]).all()

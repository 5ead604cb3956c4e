"""Wrong: a relaxed arrival at a grid barrier, so the histogram's atomics may still be in flight."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(keys, hist, arrived, out, k, n, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    key = tl.load(keys + pid * BLOCK + tl.arange(0, BLOCK))
    digit = tl.arange(0, 16)
    prefix = 0
    level = 0
    left = n * BLOCK
    while (level < 4) & (left > 1):
        shift = 12 - 4 * level
        tl.atomic_add(
            hist + level * 16 + ((key >> shift) & 15), 1, mask=(key >> (shift + 4)) == prefix, sem="relaxed"
        )
        tl.debug_barrier()
        tl.atomic_add(arrived, 1, sem="relaxed")
        while tl.atomic_add(arrived, 0, sem="acquire") < (level + 1) * n:
            pass
        count = tl.load(hist + level * 16 + digit)
        below = tl.cumsum(count, 0) <= k
        pick = tl.sum(below.to(tl.int32))
        k -= tl.sum(tl.where(below, count, 0))
        left = tl.sum(tl.where(digit == pick, count, 0))
        prefix = prefix * 16 + pick
        level += 1
    tl.atomic_max(out, tl.max(tl.where((key >> (16 - 4 * level)) == prefix, key, -1)))


KERNEL, GRID, NUM_WARPS = kernel, (4,), 4
EXPECTED_OUTCOME = ("deadlock", "wrong")
KEYS = np.random.default_rng(4).permutation(1 << 16)[:1024].astype(np.int32)


def args():
    return {
        "keys": KEYS,
        "hist": np.zeros(64, np.int32),
        "arrived": np.zeros(1, np.int32),
        "out": np.full(1, -1, np.int32),
        "k": 300,
        "n": 4,
        "BLOCK": 256,
    }


def check(a):
    assert a["out"][0] == np.sort(KEYS)[300], f"{a['out'][0]}, not {np.sort(KEYS)[300]}"

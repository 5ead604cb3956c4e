"""Keys claim cells of a hash table by a tensor CAS in a while loop, probing until all are placed."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(keys, table, home, SIZE: tl.constexpr, BLOCK: tl.constexpr):
    item = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    key = tl.load(keys + item)
    at = key % SIZE
    open_ = key > 0
    while tl.max(open_.to(tl.int32)) > 0:
        old = tl.atomic_cas(table + at, tl.zeros_like(key), key)
        open_ = (old != 0) & (old != key)
        at = tl.where(open_, (at + 1) % SIZE, at)
    tl.store(home + item, at)


KERNEL, GRID, NUM_WARPS = kernel, (2,), 4
EXPECTED_OUTCOME = ("compile-error", "ok")  # Triton 3.6.0 cannot compile it, with the plugin or without.
KEYS = (np.random.default_rng(5).permutation(1 << 16)[:1024] + 2).astype(np.int32)


def args():
    return {
        "keys": KEYS,
        "table": np.zeros(4096, np.int32),
        "home": np.zeros(1024, np.int32),
        "SIZE": 4096,
        "BLOCK": 512,
    }


def check(a):
    assert (a["table"][a["home"]] == KEYS).all(), (
        f"{(a['table'][a['home']] != KEYS).sum()} keys are not at home"
    )
    assert np.count_nonzero(a["table"]) == 1024

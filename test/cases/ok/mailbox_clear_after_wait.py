"""A double-buffered mailbox. The consumer waits for the flag, clears it, and reads this round's buffer.

Clearing the flag also says that the last round's buffer is free. That leans on the barrier that Triton
puts after an atomic whose result is used.
"""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(x, slots, flag, out, rounds, BLOCK: tl.constexpr):
    lane = tl.arange(0, BLOCK)
    if tl.program_id(0) == 0:
        for r in range(rounds):
            while tl.atomic_add(flag, 0, sem="acquire") != 0:
                pass
            tl.store(slots + r % 2 * BLOCK + lane, tl.load(x + r * BLOCK + lane))
            tl.debug_barrier()
            tl.atomic_xchg(flag, 1, sem="release")
    else:
        for r in range(rounds):
            while tl.atomic_add(flag, 0, sem="acquire") != 1:
                pass
            tl.atomic_xchg(flag, 0, sem="relaxed")
            tl.store(out + r * BLOCK + lane, tl.load(slots + r % 2 * BLOCK + lane))


KERNEL, GRID, NUM_WARPS = kernel, (2,), 4
X = np.arange(32 * 256, dtype=np.int32)


def args():
    return {
        "x": X,
        "slots": np.zeros(512, np.int32),
        "flag": np.zeros(1, np.int32),
        "out": np.zeros_like(X),
        "rounds": 32,
        "BLOCK": 256,
    }


def check(a):
    assert (a["out"] == X).all(), f"{(a['out'] != X).sum()} of {X.size} values are wrong"

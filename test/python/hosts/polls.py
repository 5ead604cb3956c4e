"""Polls of zero in the forms that PPU's lowering promotes to a load."""

import numpy as np
import support
import triton
import triton.language as tl


@triton.jit
def plain(flag, out, n, SCOPE: tl.constexpr):
    while tl.atomic_add(flag, 0, sem="acquire", scope=SCOPE) < 1:
        pass


@triton.jit
def masked(flag, out, n, SCOPE: tl.constexpr):
    tl.store(out, tl.atomic_add(flag, 0, mask=n > 0, sem="acquire", scope=SCOPE))


@triton.jit
def folded(flag, out, n, SCOPE: tl.constexpr):
    # Only constant propagation through the loop, late in the ttgir stage, shows that this is zero.
    step = 0
    while tl.atomic_add(flag, step, sem="acquire", scope=SCOPE) < 1:
        step = step * 3


@triton.jit
def relaxed(flag, out, n, SCOPE: tl.constexpr):
    while tl.atomic_add(flag, 0, sem="relaxed", scope=SCOPE) < 1:
        pass


def compile_poll(name, arch):
    kernel, dtype, scope = name.split(":")
    array = np.zeros(1, dtype)
    return support.compile_kernel(
        globals()[kernel], {"flag": array, "out": array, "n": 3, "SCOPE": scope}, arch
    )

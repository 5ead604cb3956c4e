"""A masked load under a lock, whose default is filled in by an if once the lock is given back."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def kernel(lock, cells, seen, takers, BLOCK: tl.constexpr):
    me = tl.program_id(0)
    i = tl.arange(0, BLOCK)
    takes = me < takers
    while tl.atomic_cas(lock, 0, 1, sem="acquire") != 0:
        pass
    before = tl.load(cells + i, mask=takes)
    tl.store(cells + i, before + 1, mask=takes)
    tl.atomic_xchg(lock, 0, sem="release")
    report = tl.full([BLOCK], -1, tl.int32)
    if takes:
        report = before
    tl.store(seen + me * BLOCK + i, report)


KERNEL, GRID, NUM_WARPS = kernel, (4,), 2


def args():
    return {
        "lock": np.zeros(1, np.int32),
        "cells": np.zeros(128, np.int32),
        "seen": np.zeros((4, 128), np.int32),
        "takers": 3,
        "BLOCK": 128,
    }


def check(a):
    assert (a["cells"] == 3).all() and (a["seen"][3] == -1).all()
    assert (np.sort(a["seen"][:3], axis=0) == np.arange(3)[:, None]).all(), a["seen"][:, 0]

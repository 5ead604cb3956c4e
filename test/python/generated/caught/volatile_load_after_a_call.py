"""Generated for gfx942, the hcu profile and buffer ops on."""

import numpy as np
import triton
import triton.language as tl


@triton.jit(noinline=True)
def part4(acc, two):
    pid = tl.program_id(0)
    lane = tl.arange(0, 1024)
    left1 = lane % (pid + two)
    trips3 = 0
    most2 = tl.max(left1)
    while most2 > 0:
        left1 -= 1
        trips3 += 1
        most2 = tl.max(left1)
    acc += trips3
    return acc


@triton.jit(noinline=True)
def part10(acc, numbers8_alias, kept9, i0, i5):
    pid = tl.program_id(0)
    tl.store(
        kept9 + ((i0 * 2 + i5) * 1 + (pid - 1)) * 1024 + tl.arange(0, 1024),
        tl.reshape(tl.trans(tl.reshape(tl.load(numbers8_alias + tl.arange(0, 1024)), [128, 8])), [1024]),
    )
    return acc


@triton.jit
def kernel(out, two, own7_whole, own7, numbers8_whole, numbers8, flags12_whole, flags12, work):
    pid = tl.program_id(0)
    lane = tl.arange(0, 1024)
    numbers8_alias = numbers8_whole + 8
    kept9 = work + 0
    flags12_alias = flags12_whole + 0
    acc = pid
    i0 = tl.min(lane * two)
    while i0 < two:
        if pid != 0:
            acc = part4(acc, two)
            i5 = tl.min(lane * two)
            while i5 < two:
                acc = part10(acc, numbers8_alias, kept9, i0, i5)
                value6 = tl.load(own7 + ((i0 * 2 + i5) * 1 + (pid - 1)), volatile=True, cache_modifier=".cg")
                acc += value6
                tl.atomic_xchg(
                    flags12 + ((i0 * 2 + i5) * 1 + (pid - 1)), tl.full((), 1, tl.int32), sem="acquire"
                )
                thread11 = tl.inline_asm_elementwise(
                    "v_mbcnt_lo_u32_b32 $0, -1, 0", "=v", [], dtype=tl.int32, is_pure=True, pack=1
                )
                while tl.load(flags12_alias + ((i0 * 2 + i5) * 1 + thread11 % 1), volatile=True) == 0:
                    pass
                tl.debug_barrier()
                acc += tl.atomic_add(flags12 + ((i0 * 2 + i5) * 1 + 0), 0, sem="acquire")
                i5 = tl.min(lane * two + i5 + 1)
        i0 = tl.min(lane * two + i0 + 1)
    tl.store(out + pid * 1024 + lane, acc)


KERNEL = kernel
GRID = (2,)
NUM_WARPS = 16
BLOCK = 1024
LANE = np.arange(BLOCK)


def args():
    return {
        "out": np.zeros(2 * BLOCK, np.int32),
        "two": 2,
        "own7_whole": (own7 := np.array([0] * 8 + [9] * 4 + [7], np.int32)),
        "own7": own7[8:],
        "numbers8_whole": (numbers8 := np.array([0] * 8 + [*range(1024), 7], np.int32)),
        "numbers8": numbers8[8:],
        "flags12_whole": (flags12 := np.array([0, 0, 0, 0, 7], np.int32)),
        "flags12": flags12,
        "work": np.concatenate([np.array([0] * 4096, np.int32).view(np.int32)]),
    }


def check(a):
    assert (a["out"].reshape(-1, BLOCK).T == [0, 45]).all()
    assert a["own7"].tolist() == [9, 9, 9, 9, 7]
    assert np.all(
        a["work"][0:4096].view(np.int32)[:4096].reshape(-1, 1024) == np.arange(1024).reshape(-1, 8).T.ravel()
    )
    assert a["flags12"].tolist() == [1, 1, 1, 1, 7]

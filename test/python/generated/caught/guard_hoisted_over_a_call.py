"""Generated for gfx942, the hcu profile and buffer ops off."""

import numpy as np
import triton
import triton.language as tl


@triton.jit(noinline=True)
def part13(acc, served4, counts12, ticket5):
    pid = tl.program_id(0)
    lane = tl.arange(0, 128)
    trips7 = 0
    seen6 = tl.atomic_and(served4, tl.full((), 127, tl.int32))
    tries9 = 0
    while (seen6 < ticket5) & (tries9 < 3):
        seen6 = tl.atomic_and(served4, tl.full((), 127, tl.int32))
        tries9 += 1
    while seen6 < ticket5:
        tl.inline_asm_elementwise(
            "s_sleep 1\ns_mov_b32 $0, 0", "=s", [], dtype=tl.int32, is_pure=False, pack=1
        )
        trips7 += 1
        seen6 = tl.atomic_and(served4, tl.full((), 127, tl.int32))
    tl.store(counts12 + pid * 128 + lane, trips7)
    return acc


@triton.jit
def kernel(out, two, counter0, parts1, total2, drawn3, served4, counts12, tile15, starts18, source19, copy20):
    pid = tl.program_id(0)
    lane = tl.arange(0, 128)
    acc = pid
    if pid == 2:
        tl.store(out + pid * 128 + lane, acc)
        return
    tl.store(parts1 + pid * 128 + lane, pid + lane + 1)
    if tl.atomic_add(counter0, tl.full((), 1, tl.int32), scope="sys") == tl.full((), 1, tl.int32):
        tl.store(
            total2 + 0 * 128 + lane,
            tl.load(parts1 + (0 + 1) * 128 - 1 - lane) + tl.load(parts1 + (1 + 1) * 128 - 1 - lane),
        )
    ticket5 = tl.atomic_add(drawn3, tl.full((), 1, tl.int32), sem="relaxed", scope="sys")
    acc = part13(acc, served4, counts12, ticket5)
    pointers14 = tile15 + 0 * 128 + (lane + 64 * pid) % 128
    value16 = tl.load(pointers14)
    offsets17 = tl.multiple_of(tl.load(starts18 + pid, volatile=True), 1024) + tl.arange(0, 1024)
    tl.store(copy20 + offsets17, tl.load(source19 + offsets17) * 2)
    tl.store(pointers14, value16 + pid + 1)
    tl.atomic_add(served4, tl.full((), 1, tl.int32), sem="release", scope="sys")
    tl.store(out + pid * 128 + lane, acc)


KERNEL = kernel
GRID = (3,)
NUM_WARPS = 1
BLOCK = 128
LANE = np.arange(BLOCK)


def args():
    return {
        "out": np.zeros(3 * BLOCK, np.int32),
        "two": 2,
        "counter0": np.array([0, 7], np.int32),
        "parts1": np.array([0] * 256, np.int32),
        "total2": np.array([0] * 128, np.int32),
        "drawn3": np.array([1, 7], np.int32),
        "served4": np.array([1, 7], np.int32),
        "counts12": np.array([-1] * 256, np.int32),
        "tile15": np.array([0] * 128, np.int32),
        "starts18": np.array([0, 1024, 7], np.int32),
        "source19": np.array([3] * 2048, np.int32),
        "copy20": np.array([0] * 2048, np.int32),
    }


def check(a):
    assert (a["out"].reshape(-1, BLOCK).T == [0, 1, 2]).all()
    assert a["counter0"].tolist() == [2, 7]
    assert np.all(a["total2"].reshape(-1, BLOCK) == 1 + 2 * (BLOCK - LANE))
    assert a["drawn3"].tolist() == [3, 7]
    assert a["served4"].tolist() == [3, 7]
    assert np.all(a["counts12"].reshape(-1, BLOCK) == a["counts12"].reshape(-1, BLOCK)[:, :1])
    assert np.all(a["tile15"].reshape(-1, BLOCK) == 3)
    assert a["starts18"].tolist() == [0, 1024, 7]
    assert np.all(a["copy20"].reshape(-1, BLOCK) == 6)

"""The grid of tensor atomics: each operation, type, size, mask and use, beside NumPy's answer."""

import itertools
import random
from typing import NamedTuple

import numpy as np
import triton
import triton.language as tl
from support import ARCHS

PROGRAMS = 2
INTEGERS = ("int32", "uint32", "int64", "uint64")
TYPES = {
    "add": (*INTEGERS, "float16", "bfloat16", "float32", "float64"),
    "min": (*INTEGERS, "float32", "float64"),
    "max": (*INTEGERS, "float32", "float64"),
    "and": ("int32", "int64"),
    "or": ("int32", "int64"),
    "xor": ("int32", "int64"),
    "xchg": ("int32", "int64", "float32", "float64"),
    "cas": ("int16", "int32", "int64", "float16", "bfloat16", "float32", "float64"),
}
KINDS = [(op, dtype) for op, dtypes in TYPES.items() for dtype in dtypes]
CONSTANTS = ("op", "mask", "use", "address", "scope", "sem")
NUMPY = {
    "add": np.add,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}


class Point(NamedTuple):
    op: str
    dtype: str
    #: Four waves hold copies of up to 128 elements, one each of 256, and several of more.
    #: 32 and 1,024 come as rows of four.
    size: int
    mask: str
    #: The result is dropped, stored by its owner, or needed by every holder.
    use: str
    address: str
    scope: str
    sem: str
    buffer_ops: str
    arch: str

    def __str__(self):
        return "-".join(map(str, self))


AXES = (
    (1, 4, 32, 128, 256, 1024, 2048),
    ("none", "odd tail", "even tail", "holes"),
    ("dropped", "stored", "spread"),
    ("row", "odd start", "shuffled", "colliding"),
    ("cta", "gpu", "sys"),
    ("relaxed", "acq_rel", "acquire", "release"),
    ("0", "1"),
    ARCHS,
)


def is_defined(point):
    """A CAS takes no mask, and colliding elements land in any order."""
    if point.op == "cas" and point.mask != "none":
        return False
    return point.address != "colliding" or (point.use == "dropped" and point.op in NUMPY)


def covering(strength, kinds=KINDS):
    """For each operation and type, points in which every `strength` values of the other axes meet."""
    groups = list(itertools.combinations(range(2, len(Point._fields)), strength))
    for kind in kinds:
        choose, met = random.Random(str(kind)).choice, set()
        points = list(
            filter(is_defined, (Point(*kind, *map(choose, AXES)) for _ in range(400 * strength**2)))
        )
        # The points that add most come first, which keeps the list short.
        for least in (len(groups), len(groups) * 2 // 3, len(groups) // 3, 1):
            for point in points:
                new = {(group, *(point[axis] for axis in group)) for group in groups} - met
                if len(new) >= least:
                    met |= new
                    yield point


@triton.jit
def update(
    cells, values, index, holes, seen, count, OP: tl.constexpr, BFLOAT: tl.constexpr, MASK: tl.constexpr,
    USE: tl.constexpr, ADDRESS: tl.constexpr, SCOPE: tl.constexpr, SEM: tl.constexpr, N: tl.constexpr,
    WIDE: tl.constexpr,
):  # fmt: skip
    if BFLOAT:
        cells = cells.to(tl.pointer_type(tl.bfloat16))
    if N == 32 or N == 1024:
        lane = tl.arange(0, N // 4)[:, None] * 4 + tl.arange(0, 4)[None, :]
    else:
        lane = tl.arange(0, N)
    value = tl.load(values + lane).to(cells.dtype.element_ty)
    if ADDRESS == "row":
        at = lane
    elif ADDRESS == "odd start":
        at = lane + 1
    else:
        at = tl.load(index + lane) & 4095
    cell = cells + (tl.program_id(0) * 4096 + at)
    on = None
    if MASK == "holes":
        on = tl.load(holes + lane) == 0
    elif MASK != "none":
        on = lane < count
    if OP == "add":
        old = tl.atomic_add(cell, value, on, SEM, SCOPE)
    elif OP == "min":
        old = tl.atomic_min(cell, value, on, SEM, SCOPE)
    elif OP == "max":
        old = tl.atomic_max(cell, value, on, SEM, SCOPE)
    elif OP == "and":
        old = tl.atomic_and(cell, value, on, SEM, SCOPE)
    elif OP == "or":
        old = tl.atomic_or(cell, value, on, SEM, SCOPE)
    elif OP == "xor":
        old = tl.atomic_xor(cell, value, on, SEM, SCOPE)
    elif OP == "xchg":
        old = tl.atomic_xchg(cell, value, on, SEM, SCOPE)
    else:
        old = tl.atomic_cas(cell, tl.full(lane.shape, 2, tl.int32).to(value.dtype), value, SEM, SCOPE)
    if USE == "stored":
        tl.store(seen + tl.program_id(0) * N + lane, old)
    elif USE == "spread":
        place = (tl.program_id(0) * N + tl.expand_dims(lane, -1)) * WIDE + tl.arange(0, WIDE)
        tl.store(seen + place, tl.expand_dims(old, -1))


class Trial:
    """One point's arguments, and the check of what a launch left in them."""

    def __init__(self, point):
        self.point = point
        size, rng = point.size, np.random.default_rng(0)
        self._bfloat = point.dtype == "bfloat16"
        self._dtype = np.dtype("float32" if self._bfloat else point.dtype)
        # Small whole numbers add up exactly in every type. 64-bit integers use their upper half too.
        scale = (1 << 33) + 1 if self._dtype.kind != "f" and self._dtype.itemsize == 8 else 1
        self._values = (rng.integers(-6, 7, size) * scale).astype(self._dtype)
        self._start = (rng.integers(-3, 4, (PROGRAMS, 4096)) * scale).astype(self._dtype)
        self._start[:, ::3] = 2
        self._holes = rng.integers(0, 2, size).astype(np.int32)
        self._count = {"odd tail": size * 3 // 4 | 1, "even tail": size * 3 // 4 & ~15}.get(point.mask, size)
        lane = np.arange(size)
        self._on = self._holes == 0 if point.mask == "holes" else lane < self._count
        self._at = {
            "row": lane,
            "odd start": lane + 1,
            "shuffled": rng.permutation(size),
            "colliding": rng.integers(0, max(size // 4, 1), size),
        }[point.address]
        self._wide = max(512 // size, 2) if point.use == "spread" else 1

    def arguments(self):
        cells = (self._start.view(np.uint32) >> 16).astype(np.uint16) if self._bfloat else self._start.copy()
        return {
            "cells": cells,
            "values": self._values,
            "index": self._at.astype(np.int32),
            "holes": self._holes,
            "seen": np.zeros((PROGRAMS, self.point.size, self._wide), self._dtype),
            "count": self._count,
            "BFLOAT": self._bfloat,
            **{
                name.upper(): getattr(self.point, name)
                for name in ["op", "mask", "use", "address", "scope", "sem"]
            },
            "N": self.point.size,
            "WIDE": self._wide,
        }

    def check(self, arguments):
        cells = arguments["cells"]
        cells = (cells.astype(np.uint32) << 16).view(np.float32) if self._bfloat else cells
        at, values, expected = self._at[self._on], self._values[self._on], self._start.copy()
        for row in expected:
            if self.point.op in NUMPY:
                NUMPY[self.point.op].at(row, at, values)
            else:
                row[at] = np.where(row[at] == 2, values, row[at]) if self.point.op == "cas" else values
        assert (cells == expected).all()
        if self.point.use != "dropped":
            assert (arguments["seen"][:, self._on] == self._start[:, at, None]).all()

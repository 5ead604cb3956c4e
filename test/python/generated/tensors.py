"""Idioms on tensors: their atomics, the hints that widen accesses, and loops that the host pipelines."""

from .cells import FLOAT16, INT32
from .idioms import RESULTS, post
from .waits import atomic, load, wait
from .writer import WIDE


def tensor_update(w, at, nest):
    """One atomic on a private row: smaller than the workgroup, or with several elements for each thread."""
    op = w.pick(*RESULTS, "add", "cas")
    kind, index = w.type(op), w.name("index")
    length = w.pick(4, 32, w.block, min(4 * w.block, 2048))
    mask, enabled = w.pick(
        (None, range(length)),
        *[(f"{index} < {length + 1} - two", range(length - 1)), (f"{index} >= two - 1", range(1, length))]
        * (op != "cas"),
    )
    w.features |= {f"tensor mask: {bool(mask)}", f"elements a lane: {max(length // w.block, 1)}"}
    first = [4 + 3 * each // length for each in range(length)]
    last = [RESULTS[op](old, 3 + 4 * i // length) if i in enabled else old for i, old in enumerate(first)]
    rows = at.visits * at.size
    pointers = kind.pointer(
        w.cells("row", kind, first * rows, last * rows), f"{at.row()} * {length} + {index}"
    )
    operands = [kind.value(f"{index} * 0 + 5")] * (op == "cas") + [kind.value(f"3 + 4 * {index} // {length}")]
    w.write(f"{index} = tl.arange(0, {length})")
    update = atomic(w, op, pointers, *operands, scopes=("gpu", "sys", "cta"), mask=mask)
    if not w.feature("tensor result used", True, False):
        return w.write(update)
    weighted = f"{kind.count(update)} * ({index} % 7 + 1)"
    total = sum(first[each] * (each % 7 + 1) for each in enabled) * at.visits
    w.add(at, f"tl.sum({f'tl.where({mask}, {weighted}, 0)' if mask else weighted})", [total] * at.size)


def hinted_copy(w, at, nest):
    """Each program copies a chunk. Only a hint says that its offset, which all waves share, is aligned."""
    rows, chunk, offsets = at.visits * at.size, 8 * w.block, w.name("offsets")
    w.features.add(WIDE)
    if w.feature("hint on", "atomic", "load") == "atomic":
        start = atomic(w, "add", w.cells("cursor", INT32, [0], [rows * chunk]), str(chunk))
    else:
        starts = [row * chunk for row in range(rows)]
        start = load(w, f"{w.cells('starts', INT32, starts, starts)} + {at.row()}")
    w.write(f"{offsets} = tl.multiple_of({start}, {chunk}) + tl.arange(0, {chunk})")
    source, copy = w.tiles("source", 8 * rows, fill=3), w.tiles("copy", 8 * rows, "{} == 6")
    w.write(f"tl.store({copy} + {offsets}, tl.load({source} + {offsets}) * 2)")


def pipelined_read(w, at, nest):
    """Each program writes three tiles, waits for its neighbour's, and reads those in a pipelined loop."""
    w.features.add(WIDE)
    if "flatten" in w.host.lacks or not w.feature("fused", False, False, True):
        return _pipelined_read(w, at)
    index = w.name("i")
    with w.suite(f"for {index} in tl.range(two, flatten=True)"):
        _pipelined_read(w, at.inner(visits=2 * at.visits, visit=at.row(index, 2), pipelined=True))


def _pipelined_read(w, at):
    rows, neighbour = at.visits * at.size, at.row(f"({at.rank} + 1) % {at.size}")
    square, theirs, total, trip = map(w.name, ("square", "theirs", "total", "trip"))
    staged = w.cells("staged", FLOAT16, [0] * (rows * 3 * 256))
    ready = w.cells("ready", INT32, [0] * rows, [1] * rows)
    w.write(f"{square} = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]")
    for tile in range(3):
        w.write(f"tl.store({staged} + ({at.row()} * 3 + {tile}) * 256 + {square}, {at.rank} + 1.0)")
    post(w, INT32, f"{ready} + {at.row()}", 0, 1, ordered=True)
    w.write(f"{theirs} = {staged} + {neighbour} * 768 + {square}")
    wait(w, at, INT32, f"{ready} + {neighbour}", "{} == 0", 0, acquire=True)

    is_dot = w.feature("dot", True, False)
    w.write(f"{total} = tl.zeros([16, 16], tl.float32)")
    with w.suite(f"for {trip} in {'range(two + 1)' if is_dot else 'tl.range(two + 1, num_stages=3)'}"):
        term = f"tl.load({theirs} + {trip} * 256)"
        if is_dot:
            term = f"tl.dot({term}, tl.load({w.cells('ones', FLOAT16, [1] * 768)} + {trip} * 256 + {square}))"
        w.write(f"{total} += {term}")
    sums = [((rank + 1) % at.size + 1) * 768 * (16 if is_dot else 1) * at.visits for rank in range(at.size)]
    w.add(at, f"tl.sum({total}).to(tl.int32)", sums)

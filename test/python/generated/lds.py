"""The users of LDS, any of which a host's barrier analysis may miss, and hand-overs beside them.

A user stores its result as it is. A reduction of it would bring barriers that hide the fault.
"""

from .cells import FLOAT16, INT32
from .waits import atomic, load, synchronise


def _kept(w, at, index, count, values, expected):
    """Stores `count` values at `index`. `expected` is NumPy text for them, given their positions `{i}`."""
    kept = w.words("kept", at.visits * at.size * count)
    w.write(f"tl.store({kept} + {at.row()} * {count} + {index}, {values})")
    w.check(f"{{0}}.reshape(-1, {count}) == {expected.format(i=f'np.arange({count})')}", kept)


def _numbers(w, count=None):
    """Text for 0, 1, 2... as an index and as loaded values, and their count: at least one for each thread."""
    count = count or max(w.block, w.threads)
    index = f"tl.arange(0, {count})"
    return index, f"tl.load({w.cells('numbers', INT32, range(count))} + {index})", count


def reduction(w, at):
    index, numbers, count = _numbers(w)
    _kept(w, at, index, count, f"tl.sum({numbers})", str(count * (count - 1) // 2))


def scan(w, at):
    index, numbers, count = _numbers(w)
    _kept(w, at, index, count, f"tl.cumsum({numbers}, 0)", "{i}.cumsum()")


def layout_change(w, at):
    index, numbers, count = _numbers(w)
    turned = f"tl.reshape(tl.trans(tl.reshape({numbers}, [{count // 8}, 8])), [{count}])"
    _kept(w, at, index, count, turned, "{i}.reshape(-1, 8).T.ravel()")


def small_atomic(w, at):
    count, op = w.pick(16, 4, 32), w.pick("add", "add", "xchg", "cas")
    cells, index = at.visits * at.size * count, f"tl.arange(0, {count})"
    bins = w.cells("bins", INT32, [100] * cells, [103 if op == "add" else 3] * cells)
    operands = [f"tl.full([{count}], {value}, tl.int32)" for value in ([100, 3] if op == "cas" else [3])]
    old = atomic(w, op, f"{bins} + {at.row()} * {count} + {index}", *operands, sems=("relaxed", "acq_rel"))
    _kept(w, at, index, count, old, "100")


def histogram(w, at):
    _, numbers, count = _numbers(w)
    _kept(w, at, "tl.arange(0, 64)", 64, f"tl.histogram({numbers} % 64, 64)", str(count // 64))


def gather(w, at):
    index, numbers, count = _numbers(w)
    _kept(w, at, index, count, f"tl.gather({numbers}, {count - 1} - {index}, 0)", "{i}[::-1]")


def extract_tile(w, at):
    count = max(w.block, w.threads)
    w.imports.add("import triton.experimental.tle.language as tle")
    tile = f"tle.extract_tile({_numbers(w, 2 * count)[1]}, index=two - 1, tile_shape=[{count}])"
    _kept(w, at, f"tl.arange(0, {count})", count, tile, f"{{i}} + {count}")


def pipelined_dot(w, at):
    size, square, total, trip = w.pick(16, 32), *map(w.name, ("square", "total", "trip"))
    ones = w.cells("ones", FLOAT16, [1] * (6 * size**2))
    w.write(f"{square} = tl.arange(0, {size})[:, None] * {size} + tl.arange(0, {size})[None, :]")
    w.write(f"{total} = tl.zeros([{size}, {size}], tl.float32)")
    with w.suite(f"for {trip} in range(two + 1)"):
        tiles = (f"tl.load({ones} + ({trip} + {first}) * {size**2} + {square})" for first in (0, 3))
        w.write(f"{total} += tl.dot({', '.join(tiles)})")
    _kept(w, at, square, size**2, f"{total}.to(tl.int32)", str(3 * size))
    synchronise(w, at)


def call(w, at):
    with w.function(noinline=True):
        w.pick(reduction, small_atomic, layout_change)(w, at)


USERS = (reduction, scan, layout_change, histogram, gather, extract_tile, small_atomic, pipelined_dot, call)


def use(w, at):
    """Those whose use of LDS a vendor is known to miss come more often."""
    users = [*USERS, small_atomic, small_atomic, pipelined_dot, extract_tile]
    lacking = {*w.host.lacks, *["call"] * at.pipelined}
    w.feature("user of LDS", *(user for user in users if user.__name__ not in lacking))(w, at)


def hand_over(w, at, nest):
    """A scalar that one thread gets for all, with a user of LDS before it, after it or both."""
    before, after = w.pick((False, True), (True, False), (True, True))
    how = w.feature("handed over", "volatile load", "ticket", "load of a cell that changes")
    rows, value = at.visits * at.size, w.name("value")
    cell = f"{w.cells('own', INT32, [9] * rows, [9 + (how != 'volatile load')] * rows)} + {at.row()}"
    if before:
        use(w, at)
    if how == "volatile load":
        w.write(f"{value} = {load(w, cell)}")
    else:
        w.write(f"{value} = {atomic(w, 'add', cell, '1') if how == 'ticket' else f'tl.load({cell})'}")
    if after:
        use(w, at)
    if how == "load of a cell that changes":
        w.write(atomic(w, "add", cell, "1", sems=("release", "acquire")))
    w.add(at, value, [9 * at.visits] * at.size)

"""Idioms that go wrong if a program's waves disagree about a scalar, or overtake one another at a cell."""

from .cells import INT32
from .idioms import post
from .waits import ACQUIRES, assembly, atomic, device_assert, load, wait


def try_claim(w, at, nest):
    """Each program reads the head of a queue, and does that item if one compare-and-swap wins it."""
    kind, item = w.type("cas"), w.name("item")
    heads, done = w.cells("head", kind, [0] * at.visits), w.tiles("done", at.visits * at.size)
    head = kind.pointer(heads, at.visit)
    w.write(f"{item} = {load(w, head)}")
    with w.suite(f"if {atomic(w, 'cas', head, item, f'({item} + {kind.value(1)}).to({kind.tl})')} == {item}"):
        w.write(f"tl.store({done} + {at.row(kind.count(item))} * {w.block} + lane, 1)")
    claimed = f"np.array({kind.stored(range(at.size))}) < {{1}}[:-1, None]"
    w.check(f"{{0}}.reshape(-1, {at.size}, BLOCK) == ({claimed})[..., None]", done, heads)
    w.check("{0} > 0", heads)


def newest_version(w, at, nest):
    """Each program announces a version and publishes it. It then waits for the newest, and copies that."""
    rows, block, version = at.visits * at.size, w.block, w.name("version")
    newest = f"{w.cells('newest', INT32, [0] * at.visits, [at.size - 1] * at.visits)} + {at.visit}"
    ready, data = w.cells("ready", INT32, [0] * rows, [1] * rows), w.tiles("data", rows)
    w.write(atomic(w, "max", newest, at.rank, sems=["relaxed"]))
    w.write(f"tl.store({data} + {at.row()} * {block} + lane, {at.rank} + 1)")
    post(w, INT32, f"{ready} + {at.row()}", 0, 1, ordered=True)
    w.write(f"{version} = {load(w, newest)}")
    wait(w, at, INT32, f"{ready} + {at.row(version)}", "{} == 0", 0, acquire=True)
    copy = w.tiles("copy", rows, "({} == {}[:, :1]) & ({} > 0)")
    theirs = f"tl.load({data} + {at.row(version)} * {block} + {block - 1} - lane)"
    w.write(f"tl.store({copy} + {at.row()} * {block} + lane, {theirs})")


def same_cell(w, at, nest):
    """Scalar stores and atomics on one cell of a private tile, among other accesses to it, in any order."""
    rows, index = at.visits * at.size, w.pick(w.block - 1, 0)
    tiles = w.tiles("own", rows, fill=5)
    tile = f"{tiles} + {at.row()} * {w.block}"
    # The contract does not order a tile's store with a load of it.
    others = w.pick(["tile load", "load", "tile load"], ["tile store"])
    steps = ["atomic", w.pick("store", "atomic"), others[0], *[w.pick(*others)] * (len(others) > 1)]
    cell = rest = 5
    while steps:
        step = steps.pop(w.pick(*range(len(steps))))
        if step == "atomic":
            w.add(at, atomic(w, "add", f"{tile} + {index}", "1"), [cell * at.visits] * at.size)
            cell += 1
        elif step == "store":
            cell += 10
            w.write(f"tl.store({tile} + {index}, {cell})")
        elif step == "load":
            w.add(at, f"tl.load({tile} + {index})", [cell * at.visits] * at.size)
        elif step == "tile store":
            cell = rest = 30
            w.write(f"tl.store({tile} + lane, 30)")
        else:
            seen = w.tiles("seen", rows, f"{{}} == np.where(LANE == {index}, {cell}, {rest})")
            w.write(f"tl.store({seen} + {at.row()} * {w.block} + lane, tl.load({tile} + lane))")
    w.check(f"{{0}}.reshape(-1, BLOCK) == np.where(LANE == {index}, {cell}, {rest})", tiles)


def _reduction(w, at):
    """Its barriers pair up wrongly if the waves have parted before."""
    w.add(at, f"tl.sum(tl.load({w.tiles('ones', 1, fill=1)} + lane))", [w.block * at.visits] * at.size)


def look_before_max(w, at, nest):
    """A load that may be stale saves an atomic. It reaches the cell by another route."""
    tickets = w.cells("tickets", INT32, [0] * at.visits, [at.size] * at.visits)
    best = f"{w.cells('best', INT32, [0] * at.visits, [100] * at.visits)} + {at.visit}"
    mine = w.name("mine")
    w.write(f"{mine} = 100 - {atomic(w, 'add', f'{tickets} + {at.visit}', '1')}")
    route = w.pick(best, f"(({best}).to(tl.int64) + (two - 2)).to(tl.pointer_type(tl.int32))")
    is_plain = w.feature("plain look", False, True)
    w.is_racy |= is_plain
    look = f'tl.load({route}, cache_modifier=".cg")' if is_plain else load(w, route)
    with w.suite(f"if {look} < {mine}"):
        w.write(atomic(w, "max", best, mine))
    _reduction(w, at)


def peek(w, at, nest):
    """A branch on a flag that is being raised. What stands under it holds a barrier, and changes nothing."""
    flag = f"{w.cells('flag', INT32, [0] * at.visits, [1] * at.visits)} + {at.visit}"
    with w.suite(f"if {at.rank} == 0"):
        w.write(atomic(w, "xchg", flag, "1"))
    with w.suite(f"if {load(w, flag)} == 0"):
        under = w.feature("under a peek", "assert", "barrier", "scan", "atomic")
        if under == "assert":
            device_assert(w)
        elif under == "barrier":
            w.write("tl.debug_barrier()")
        else:
            scan = "tl.min(tl.cumsum(lane * two, 0))"
            w.add(at, scan if under == "scan" else f"{atomic(w, 'or', flag, '0')} // 2", [0] * at.size)
    _reduction(w, at)


def seqlock(w, at, nest):
    """The first program changes a pair of cells. The others try once to read both at one moment."""
    cells = w.cells("seqlock", INT32, [0, 0, 0] * at.visits, [4, 2, 2] * at.visits)
    number, left, right = (f"{cells} + {at.row(str(index), 3)}" for index in range(3))
    trip, before, gap = w.name("trip"), w.name("before"), w.name("gap")
    with w.suite(f"if {at.rank} == 0"), w.suite(f"for {trip} in range(two)"):
        w.write(f"tl.atomic_add({number}, 1)")
        w.write(*(f"tl.atomic_xchg({cell}, {trip} + 1)" for cell in (left, right)))
        w.write(f"tl.atomic_add({number}, 1)")
    with w.suite("else"):
        w.write(f"{before} = {load(w, number)}", f"{gap} = {load(w, left)} - {load(w, right)}")
        w.add(at, f"tl.where(({before} == {load(w, number)}) & ({before} % 2 == 0), {gap}, 0)", [0] * at.size)


def flag_for_each_thread(w, at, nest):
    """The opposite: each thread waits on a flag of its own, and a barrier then joins what they saw."""
    rows, thread = at.visits * at.size, w.name("thread")
    raised = w.cells("flags", INT32, [0] * rows, [1] * rows)
    post(w, INT32, f"{raised} + {at.row()}", 0, 1, ordered=False)
    w.write(f"{thread} = {assembly('v_mbcnt_lo_u32_b32 $0, -1, 0', '=v', 'int32', is_pure=True)}")
    own = f"{raised} + {at.row(f'{thread} % {at.size}')}"
    with w.suite(f"while {load(w, own)} == 0"):
        pass
    w.write("tl.debug_barrier()")
    last = atomic(w, "add", f"{raised} + {at.row(str(at.size - 1))}", "0", sems=ACQUIRES)
    w.add(at, last, [at.visits] * at.size)

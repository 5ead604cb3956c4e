"""Idioms that lean on an order which no acquire or release spells out, or which a host's passes may undo."""

from .cells import FLOAT16, INT32
from .idioms import post
from .waits import ACQUIRES, RELEASES, Poll, atomic, atomic_read, spin, synchronise, wait
from .writer import WIDE

_ROUNDS = 4
#: Waits for a flag, and then reads a word. The repair cannot see into it, as it cannot into another kernel.
_OUTSIDER = (
    r".Lwait${{:uid}}:\nglobal_load_dword $0, $1, off {bits}\ns_waitcnt vmcnt(0)\nv_cmp_eq_u32 vcc, 0, $0\n"
    r"s_cbranch_vccnz .Lwait${{:uid}}\nglobal_load_dword $0, $2, off {bits}\ns_waitcnt vmcnt(0)"
)


def mailbox(w, at, nest):
    """The first program fills two slots in turn, and the last clears the flag before it reads each.

    Clearing it also frees the slot of the round before. If that is no release, only stock's barrier
    after a poll says that every wave has read that slot.
    """
    if at.size < 2:
        return synchronise(w, at)
    kind, block, turn = w.type("xchg"), w.block, w.name("turn")
    flag = kind.pointer(w.cells("flag", kind, [0] * at.visits, [0] * at.visits, overlapping=False), at.visit)
    slot = f"{w.tiles('slots', 2 * at.visits)} + {at.row(f'{turn} % 2', 2)} * {block}"
    rounds = at.visits * _ROUNDS
    received = w.tiles("received", rounds, f"{{}}.T == np.arange({rounds}) % {_ROUNDS} + 1")
    sem = w.feature("cleared with", "relaxed", "relaxed", "release")
    w.is_racy |= sem == "relaxed"

    def side(group):
        return at.inner(group=group, visits=rounds, visit=at.row(turn, _ROUNDS))

    with w.suite(f"if pid == {at.group[0]}"), w.suite(f"for {turn} in range(two + {_ROUNDS - 2})"):
        wait(w, side(at.group[:1]), kind, flag, f"{{}} != {kind.value(0)}", 1, acquire=True)
        w.write(f"tl.store({slot} + lane, {turn} + 1)")
        post(w, kind, flag, 0, 1, ordered=True)
    with w.suite(f"if pid == {at.group[-1]}"), w.suite(f"for {turn} in range(two + {_ROUNDS - 2})"):
        reader, read = side(at.group[-1:]), Poll(atomic_read(w, kind, flag, ACQUIRES), False)
        spin(w, reader, read, f"{{}} == {kind.value(0)}", kind.value(0))
        w.write(atomic(w, "xchg", flag, kind.value(0), sems=[sem]))
        w.write(
            f"tl.store({received} + {reader.visit} * {block} + lane, tl.load({slot} + {block - 1} - lane))"
        )


def select_after_unlock(w, at, nest):
    """A masked load under a lock, whose default is filled in once the lock is given back."""
    block, (takes, before, cells, report) = w.block, map(w.name, ("takes", "before", "cells", "report"))
    lock = f"{w.cells('lock', INT32, [0] * at.visits, [0] * at.visits)} + {at.visit}"
    is_tile = w.feature("selected", "tile", "tile", "scalar") == "tile"
    count = w.tiles("count", at.visits)
    w.write(
        f"{takes} = {at.rank} >= two - 1", f"{cells} = {count} + {at.visit} * {block}{' + lane' * is_tile}"
    )
    with w.suite(f"while {atomic(w, 'cas', lock, '0', '1', sems=ACQUIRES)} != 0"):
        pass
    w.write(f"{before} = tl.load({cells}, mask={takes}{w.pick('', '', ', volatile=True')})")
    w.write(f"tl.store({cells}, {before} + 1, mask={takes})", atomic(w, "xchg", lock, "0", sems=RELEASES))
    default = f"tl.full({[block] * is_tile}, -1, tl.int32)"
    how = w.feature("selected by", "if", "expression", "where")
    if how == "if":
        w.write(f"{report} = {default}")
        with w.suite(f"if {takes}"):
            w.write(f"{report} = {before}")
    else:
        forms = {
            "expression": f"{before} if {takes} else {default}",
            "where": f"tl.where({takes}, {before}, {default})",
        }
        w.write(f"{report} = {forms[how]}")
    ranks = f"np.sort({{}}.reshape(-1, {at.size}, BLOCK), 1) == np.arange({at.size})[:, None] - 1"
    w.write(
        f"tl.store({w.tiles('seen', at.visits * at.size, ranks)} + {at.row()} * {block} + lane, {report})"
    )


def produce(w, at, nest):
    """Stores and an unused atomic of the default order: alone, a kernel that only produces."""
    rows, block, neighbour = at.visits * at.size, w.block, at.row(f"({at.rank} + 1) % {at.size}")
    data, raised = w.tiles("data", rows), w.cells("flags", INT32, [0] * rows, [1] * rows)
    w.is_racy = True  # The reader has no acquire, and needs none: it goes past the caches.
    w.write(
        f"tl.store({data} + {at.row()} * {block} + lane, lane + 1)", *["tl.debug_barrier()"] * w.pick(0, 1)
    )
    w.write(atomic(w, w.pick("add", "or", "max"), f"{raised} + {at.row()}", "1", sems=["acq_rel"]))
    addresses = (
        f"({raised} + {neighbour}).to(tl.int64) + lane * 0",
        f"({data} + {neighbour} * {block}).to(tl.int64) + 4 * ({block - 1} - lane)",
    )
    code = _OUTSIDER.format(bits="sc0 sc1" if w.arch == "gfx942" else "glc")
    how = f'"{code}", "=&v,v,v,~{{vcc}},~{{memory}}", [{", ".join(addresses)}], tl.int32, False, 1'
    copy = w.tiles("copy", rows, "{} == BLOCK - LANE")
    w.write(f"tl.store({copy} + {at.row()} * {block} + lane, tl.inline_asm_elementwise({how}))")


def first_touch(w, at, nest):
    """A private mark is read and set through two arguments. What was there steers an atomic."""
    rows, marked = at.visits * at.size, w.name("marked")
    first = [rank % 2 for _, rank in at.turns]
    mark = w.cells("mark", INT32, first, [1] * rows, overlapping=True)
    w.write(f"{marked} = tl.load({mark} + {at.row()})")
    setting = f"{mark} + {at.row()}"
    w.write(w.pick(f"tl.store({setting}, 1)", atomic(w, "or", setting, "1")))
    with w.suite(f"if {marked} == 0"):
        w.write(atomic(w, "add", w.cells("fresh", INT32, [0], [first.count(0)]), "1"))
        if w.pick(False, True):
            w.add(
                at, "tl.max(lane * two) + 2", [2 * w.block * at.visits * (1 - r % 2) for r in range(at.size)]
            )
    w.add(at, f"tl.load({mark} + {at.row()})", [at.visits] * at.size)
    synchronise(w, at)


def loose_choice(w, at, nest):
    """An asymmetric combine may give any of several values, but the same one in all lanes."""
    rows, block, choice = at.visits * at.size, w.block, w.name("choice")
    index = f"tl.arange(0, {w.pick(block, 4, 64)})"
    how = w.feature("combine", "argmax of ties", "a", "2 * a + b")
    if how == "argmax of ties":
        ties = f"tl.load({w.words('ties', max(block, 64))} + {index})"
        w.write(f"{choice} = tl.argmax({ties}, 0, tie_break_left=False) & 3")
    else:
        combine = f"{choice}_combine"
        w.define(f"@triton.jit\ndef {combine}(a, b):\n    return {how}")
        w.write(f"{choice} = tl.reduce({index} * (two - 1), 0, {combine}) & 3")
    steers = w.feature("chosen", "address", "branch", "operand")
    slots = 4 if steers == "address" else 1
    cells, tiles = w.cells("claimed", INT32, [0] * (rows * slots)), w.tiles("filled", rows * slots)
    row = at.row() if slots == 1 else f"({at.row()} * 4 + {choice})"
    value = f"{choice} + 1" if steers == "operand" else "1"
    with w.suite(f"if {choice} % 2 == 0" if steers == "branch" else "if two > 0"):
        w.write(atomic(w, "xchg", f"{cells} + {row}", value, sems=RELEASES))
        w.write(f"tl.store({tiles} + {row} * {block} + lane, {value})")
    w.check("{0}.reshape(-1, BLOCK) == {1}[:-1, None]", tiles, cells)


def store_then_load(w, at, nest):
    """A pipelined loop loads what it has just stored: thread for thread, or across a barrier."""
    w.features.add(WIDE)
    rows, block, (trip, cells, total) = at.visits * at.size, w.block, map(w.name, ("trip", "cells", "total"))
    # A tile with copies has waves that load what they have not stored.
    how = w.feature(
        "reloaded", "by another wave", "into a dot", *["by its thread"] * 2 * (block >= w.threads)
    )
    options = w.pick("", ", loop_unroll_factor=2") if "loop_unroll_factor" not in w.host.lacks else ""
    loop = f"for {trip} in tl.range(two + 2, num_stages={w.pick(2, 3)}{options})"
    if how == "into a dot":
        square = "tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]"
        staged, ones = w.halves("staged", rows * 4 * 256), w.cells("ones", FLOAT16, [1] * 1024)
        w.write(f"{total} = tl.zeros([16, 16], tl.float32)")
        with w.suite(loop):
            w.write(f"{cells} = {staged} + ({at.row()} * 4 + {trip}) * 256 + {square}")
            w.write(f"tl.store({cells}, {trip} + 1.0)", "tl.debug_barrier()")
            w.write(f"{total} += tl.dot(tl.load({cells}), tl.load({ones} + {trip} * 256 + {square}))")
        w.add(at, f"tl.sum({total}).to(tl.int32)", [10 * 16 * 256 * at.visits] * at.size)
    else:
        staged = w.tiles("staged", rows * 4)
        copy = w.tiles("copy", rows * 4, f"{{}}.T == np.arange({rows * 4}) % 4 + 1")
        with w.suite(loop):
            start = f"({at.row()} * 4 + {trip}) * {block}"
            w.write(f"{cells} = {staged} + {start} + lane", f"tl.store({cells}, {trip} + 1)")
            if how == "by another wave":
                w.write("tl.debug_barrier()", f"{cells} = {staged} + {start} + {block - 1} - lane")
            w.write(f"tl.store({copy} + {start} + lane, tl.load({cells}))")
    synchronise(w, at)

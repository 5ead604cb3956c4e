"""Synchronising idioms. Each writes its code and states what it leaves behind, on every interleaving.

They lean on the repair's contract: an atomic's order covers every warp of its program, and a scalar is one
value for all warps. Only a flag that a store raises needs a `tl.debug_barrier()`.
"""

import functools
import operator

from .cells import INT32
from .waits import ACQUIRES, ANY, RELEASES, Meanwhile, Poll, atomic, atomic_read, load, poll, spin, wait


def _publish(w, at):
    """Each program writes a tile. Returns a function that copies its neighbour's, through other warps."""
    rows, block = at.visits * at.size, w.block
    if w.feature("payload", "tile", "tile", "scalar") == "scalar":
        return _publish_scalar(w, at)
    data = w.tiles("data", rows)
    theirs = f"{data} + {at.row(f'({at.rank} + 1) % {at.size}')} * {block} + {block - 1} - lane"
    if w.feature("stale line", False, False, True):
        w.is_racy = True
        w.write(f"tl.store({w.tiles('early', rows)} + {at.row()} * {block} + lane, tl.load({theirs}))")
    w.write(f"tl.store({data} + {at.row()} * {block} + lane, {at.row()} * {block} + lane)")
    neighbours = [visit * at.size + (rank + 1) % at.size for visit, rank in at.turns]
    copy = w.tiles("copy", rows, f"({{}} + LANE + 1).T == (np.array({neighbours}) + 1) * BLOCK")
    theirs += w.pick("", "", ', cache_modifier=".cg"')
    return lambda: w.write(f"tl.store({copy} + {at.row()} * {block} + lane, tl.load({theirs}))")


def _publish_scalar(w, at):
    """One thread stores it, and every warp of the neighbour loads it."""
    data = w.cells("data", INT32, [0] * (at.visits * at.size), [rank + 1 for _, rank in at.turns])
    w.write(f"tl.store({data} + {at.row()}, {at.rank} + 1)")
    theirs = f"tl.load({data} + {at.row(f'({at.rank} + 1) % {at.size}')})"
    return lambda: w.add(at, theirs, [((rank + 1) % at.size + 1) * at.visits for rank in range(at.size)])


def _critical_section(w, at, nest):
    """Adds to shared data with a plain load and store. Each program comes at a tile with other warps."""
    total, pointers = sum(at.group) + at.size, w.name("pointers")
    guarded = w.feature("guarded", "tile", "scalar", "tile behind a flag", "small tensor", "list")
    if guarded in ("small tensor", "list"):
        return (_append if guarded == "list" else _merge)(w, at, nest)
    if guarded == "scalar":
        w.write(f"{pointers} = {w.cells('sum', INT32, [0] * at.visits, [total] * at.visits)} + {at.visit}")
    else:
        tile = w.tiles("tile", at.visits, f"{{}} == {total}", fill=-9 * (guarded != "tile"))
        w.write(f"{pointers} = {tile} + {at.visit} * {w.block} + (lane + 64 * pid) % {w.block}")
    value = w.name("value")
    if guarded == "tile behind a flag":  # The first to come overwrites what is there.
        used = f"{w.cells('used', INT32, [0] * at.visits, [1] * at.visits)} + {at.visit}"
        w.write(f"{value} = lane * 0")
        with w.suite(f"if tl.load({used}) == 0"):
            w.write(f"tl.store({used}, 1)")
        with w.suite("else"):
            w.write(f"{value} = tl.load({pointers})")
    else:
        w.write(f"{value} = tl.load({pointers})")
    nest(at.inner(exclusive=True))
    w.write(f"tl.store({pointers}, {value} + pid + 1)")


def _append(w, at, nest):
    """A list's length is read through one argument, and may be written through another."""
    length, end = (
        w.cells("length", INT32, [0] * at.visits, [at.size] * at.visits, overlapping=True),
        w.name("end"),
    )
    listed = f"np.sort({{}}.reshape(-1, {at.size}, BLOCK), 1) == np.array({list(at.group)})[:, None] + 1"
    rows = w.tiles("list", at.visits * at.size, f"({listed}).all() & ({{}} == {{}}[:, :1])")
    w.write(f"{end} = tl.load({length} + {at.visit})")
    w.write(f"tl.store({rows} + {at.row(end)} * {w.block} + lane, pid + 1)")
    nest(at.inner(exclusive=True))
    w.write(f"tl.store({length} + {at.visit}, {end} + 1)")


def _merge(w, at, nest):
    """Every wave needs a small tensor for its part of a tile, and one wave then overwrites that tensor."""
    count, small, old, cells = w.pick(4, 16), *map(w.name, ("small", "old", "cells"))
    counts, width = w.words("counts", at.visits * count), w.block // count
    w.check(f"{{0}} == {at.size}", counts)
    tile = w.tiles("tile", at.visits, f"{{}} == {at.size * (at.size - 1) // 2}")
    index = f"tl.arange(0, {count})"
    square = f"{index}[:, None] * {width} + tl.arange(0, {width})[None, :]"
    w.write(f"{small} = {counts} + {at.visit} * {count} + {index}", f"{old} = tl.load({small})")
    w.write(f"{cells} = {tile} + {at.visit} * {w.block} + {square}")
    w.write(f"tl.store({cells}, tl.load({cells}) + {old}[:, None])")
    nest(at.inner(exclusive=True))
    w.write(f"tl.store({small}, {old} + 1)")


def grid_barrier(w, at, nest):
    kind = w.type("add")
    op = w.pick(*(op for op in ("add", "or", "xor", "and") if op in kind.atomics))
    full, bit = 2**at.size - 1, f"1 << {at.rank}"
    first, last, operand = {"add": (0, at.size, 1), "and": (full, 0, f"{full} - ({bit})")}.get(
        op, (0, full, bit)
    )
    counter = w.cells("counter", kind, [first] * at.visits, [last] * at.visits)
    pointer = kind.pointer(counter, at.visit)
    copy = w.pick(False, True) and _publish(w, at)
    w.write(atomic(w, op, pointer, kind.value(operand), sems=RELEASES if copy else ANY))
    pending = f"{{}} {'!=' if op == 'and' else w.pick('<', '!=')} {kind.value(last)}"
    if seen := wait(w, at, kind, pointer, pending, first, acquire=bool(copy)):
        w.add(at, kind.count(seen), [last * at.visits] * at.size)
    if copy:
        copy()


def post(w, kind, pointer, old, new, ordered):
    """Takes a cell from the count `old` to `new`, one more. Only one program does so at a time."""
    op = w.pick(*(op for op in ("xchg", "add", "max", "cas") if op in kind.atomics))
    operands = {"add": [1], "cas": [old, new]}.get(op, [new])
    w.write(atomic(w, op, pointer, *map(kind.value, operands), sems=RELEASES if ordered else ANY))


def relay(w, at, nest):
    """The programs take turns, in the order of their ranks."""
    kind = w.type("cas")
    baton = w.cells("baton", kind, [1] * at.visits, [at.size + 1] * at.visits)
    pointer, turn = kind.pointer(baton, at.visit), f"{at.rank} + 1"
    ordered = w.pick(False, True)
    # A late wave may see a later turn, so it must not wait for equality.
    if seen := wait(w, at, kind, pointer, f"{{}} < {kind.value(turn)}", 0, ordered):
        turns = [(rank + 1) * at.visits for rank in range(at.size)]
        w.add(at, f"tl.minimum({kind.count(seen)}, {turn})", turns)
    if ordered:
        _critical_section(w, at, nest)
    post(w, kind, pointer, turn, f"{at.rank} + 2", ordered)


def flags(w, at, nest):
    """Each program raises a flag of its own, then waits for each of the others in turn."""
    kind = w.type("cas")
    rows = at.visits * at.size
    raised = w.cells("flags", kind, [0] * rows, [1] * rows)
    stored = w.feature("raised by a store", False, True)
    copy = w.pick(False, True, True) and _publish(w, at)
    if stored:
        w.features.add(f"a stored flag publishes: {bool(copy)}")
        through = w.pick(', cache_modifier=".wt"', *[""] * bool(copy))
        w.write(*["tl.debug_barrier()"] * bool(copy))
        w.write(f"tl.store({kind.pointer(raised, at.row())}, {kind.value(1)}{through})")
    else:
        post(w, kind, kind.pointer(raised, at.row()), 0, 1, bool(copy))
    peer = w.name("peer")
    with w.suite(f"for {peer} in range({at.size})"):
        each = at.inner(visits=rows, visit=at.row(peer))
        pointer = kind.pointer(raised, each.visit)
        if seen := wait(w, each, kind, pointer, f"{{}} == {kind.value(0)}", 0, bool(copy), stored):
            w.add(at, kind.count(seen), [rows] * at.size)
    if copy:
        copy()


def two_counters(w, at, nest):
    """One loop polls two cells, which may differ in type."""
    arrivals, polls = [], []
    for kind in (w.type("add"), w.type("add")):
        pointer = kind.pointer(w.cells("counter", kind, [0] * at.visits, [at.size] * at.visits), at.visit)
        arrivals.append(atomic(w, "add", pointer, kind.value(1)))
        read = poll(w, kind, pointer)
        polls.append(Poll(kind.count(read.text), read.is_load))
    w.write(*arrivals)
    both = Poll(f"({polls[0].text} + {polls[1].text})", polls[0].is_load or polls[1].is_load)
    if seen := spin(w, at, both, f"{{}} < {2 * at.size}", "0"):
        w.add(at, seen, [2 * at.size * at.visits] * at.size)


def look_back(w, at, nest):
    """A decoupled scan of 1, 2, 3...: a status is twice a sum, plus one if that covers all earlier ranks."""
    kind = w.type("xchg")
    sums = [(rank + 1) * (rank + 2) // 2 for rank in range(at.size)]
    status = w.cells("status", kind, [0] * (at.visits * at.size), [2 * sums[r] + 1 for _, r in at.turns])
    own, before, peer, seen = kind.pointer(status, at.row()), *map(w.name, ("before", "peer", "seen"))
    w.write(
        atomic(w, "xchg", own, kind.value(f"2 * {at.rank} + 2")), f"{before} = 0", f"{peer} = {at.rank} - 1"
    )
    with w.suite(f"while {peer} >= 0"):
        read = f"{seen} = {kind.count(poll(w, kind, kind.pointer(status, at.row(peer))).text)}"
        w.write(w.pick(read, f"{seen} = 0"))
        with w.suite(f"while {seen} == 0"):
            w.write(read)
        w.write(f"{before} += {seen} // 2")
        with w.suite(f"if {seen} % 2 == 1"):
            w.write(f"{peer} = -1")
        with w.suite("else"):
            w.write(f"{peer} -= 1")
    w.write(atomic(w, "xchg", own, kind.value(f"2 * ({before} + {at.rank}) + 3")))
    w.add(at, before, [total * at.visits for total in [0, *sums[:-1]]])


def gather(w, at, nest):
    """Each program raises a flag, then polls all of them with one masked tensor access."""
    kind = w.type("add")
    rows = at.visits * at.size
    raised = w.cells("flags", kind, [0] * rows, [1] * rows)
    post(w, kind, kind.pointer(raised, at.row()), 0, 1, ordered=False)
    peers = w.name("peers")
    w.write(f"{peers} = tl.arange(0, {w.pick(4, 64, 256)})")
    pointers, live = kind.pointer(raised, at.row(peers)), f"{peers} < {at.size}"
    is_load = w.pick(False, True)
    if is_load:
        values = load(w, pointers, live, 0)
    else:
        values = f"tl.where({live}, {atomic_read(w, kind, pointers, mask=live, exclude=['cas'])}, 0)"
    read = Poll(f"tl.sum({kind.count(values)})", is_load)
    if seen := spin(w, at, read, f"{{}} < {at.size}", "0"):
        w.add(at, seen, [rows] * at.size)


def mutex(w, at, nest):
    kind = w.type("cas")
    lock = kind.pointer(w.cells("lock", kind, [0] * at.visits, [0] * at.visits), at.visit)
    free, held = kind.value(0), kind.value(1)
    if w.feature("loaded before the lock", False, True):  # Brings the line that follows into the caches.
        w.add(at, f"tl.load({w.cells('step', INT32, [1], [1])})", [at.visits] * at.size)
    op = w.pick(*(op for op in ("cas", "xchg", "or", "max") if op in kind.atomics))
    take = atomic(w, op, lock, *([free, held] if op == "cas" else [held]), sems=ACQUIRES)
    op = w.pick(*(op for op in ("xchg", "cas", "and", "min") if op in kind.atomics))
    give_back = atomic(w, op, lock, *([held, free] if op == "cas" else [free]), sems=RELEASES)
    style = w.feature("locking", "spin", "spin", "spin", "test, then set", "work inside the loop")
    if style == "spin":
        spin(w, at, Poll(take, False), f"{{}} != {free}", held)
    else:
        busy = w.name("busy")
        w.write(f"{busy} = {held}")
        with w.suite(f"while {busy} != {free}"):
            w.write(f"{busy} = {load(w, lock) if style == 'test, then set' else take}")
            with w.suite(f"if {busy} == {free}"):
                if style == "work inside the loop":
                    _critical_section(w, at, nest)
                    w.write(give_back)
                    return
                w.write(f"{busy} = {take}")
    _critical_section(w, at, nest)
    w.write(give_back)


def ticket_lock(w, at, nest):
    kind = w.type("add")
    drawn, served = (
        kind.pointer(w.cells(stem, kind, [1] * at.visits, [at.size + 1] * at.visits), at.visit)
        for stem in ("drawn", "served")
    )
    ticket = w.name("ticket")
    w.write(f"{ticket} = {atomic(w, 'add', drawn, kind.value(1))}")
    wait(w, at, kind, served, f"{{}} < {ticket}", 0, acquire=True)
    _critical_section(w, at, nest)
    post(w, kind, served, kind.count(ticket), f"{kind.count(ticket)} + 1", ordered=True)


def work_queue(w, at, nest):
    """The programs draw item numbers until none is left. Each item is done once, by every warp."""
    kind, items = w.type("add"), w.pick(3, 6)
    head = kind.pointer(w.cells("head", kind, [0] * at.visits, [items + at.size] * at.visits), at.visit)
    done = w.tiles("done", at.visits * items, "{} == 1")
    item = w.name("item")
    draw = f"{item} = {kind.count(atomic(w, 'add', head, kind.value(1), mask=w.pick(None, 'two > 0')))}"
    meanwhile = Meanwhile(w, at)
    w.write(draw)
    with w.suite(f"while {item} < {items}"):
        pointers = f"{done} + {at.row(item, items)} * {w.block} + lane"
        store, count = f"tl.store({pointers}, 1)", f'tl.atomic_add({pointers}, 1, sem="relaxed")'
        w.write(w.pick(store, count))
        meanwhile.trip()
        w.write(draw)
    meanwhile.finish()


def cas_retry(w, at, nest):
    """Each program adds to a shared cell by compare-and-swap."""
    kind = w.type("cas")
    cell = kind.pointer(w.cells("cell", kind, [0] * at.visits, [3 * at.size] * at.visits), at.visit)
    guess, old = w.name("guess"), w.name("old")
    swap = f"{old} = {atomic(w, 'cas', cell, guess, f'({guess} + {kind.value(3)}).to({kind.tl})')}"
    w.write(f"{guess} = {kind.value(0)}", swap)
    with w.suite(f"while {old} != {guess}"):
        w.write(f"{guess} = {old}", swap)


def last_one_done(w, at, nest):
    """Each program stores a tile and takes a number. Whoever takes the last adds the tiles up."""
    kind, block = w.type("add"), w.block
    counter = kind.pointer(w.cells("counter", kind, [0] * at.visits, [at.size] * at.visits), at.visit)
    parts = w.tiles("parts", at.visits * at.size)
    total = w.tiles("total", at.visits, f"{{}} == {sum(at.group)} + {at.size} * (BLOCK - LANE)")
    w.write(f"tl.store({parts} + {at.row()} * {block} + lane, pid + lane + 1)")
    number = atomic(w, "add", counter, kind.value(1), sems=["acq_rel"])
    with w.suite(f"if {number} == {kind.value(at.size - 1)}"):
        rows = (
            f"tl.load({parts} + ({at.row(str(rank))} + 1) * {block} - 1 - lane)" for rank in range(at.size)
        )
        w.write(f"tl.store({total} + {at.visit} * {block} + lane, {' + '.join(rows)})")


RESULTS = {
    "add": operator.add,
    "max": max,
    "min": min,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "xchg": lambda old, new: new,
    "cas": lambda old, new: new if old == 5 else old,
}


def _operands(w, kind, at):
    """Text for an operand that differs by rank, and its values: of both signs, where the type has them."""
    low = -3 if kind.unit == 1 and not kind.name.startswith("u") else 2
    return kind.value(f"{at.rank} * 3 + {low}"), [rank * 3 + low for rank in range(at.size)]


def _mask(w, at, op):
    masked = op != "cas" and w.feature("masked", False, True)
    return (f"{at.rank} != 1" if masked else None), [not masked or rank != 1 for rank in range(at.size)]


def private_update(w, at, nest):
    """One atomic on a cell that nobody else touches, so its result is known."""
    op = w.pick(*RESULTS)
    kind = w.type(op)
    (operand, values), (mask, enabled) = _operands(w, kind, at), _mask(w, at, op)
    first = [5 - rank % 2 for _, rank in at.turns]
    last = [RESULTS[op](5 - rank % 2, values[rank]) if enabled[rank] else 4 for _, rank in at.turns]
    pointer = kind.pointer(w.cells("cell", kind, first, last), at.row())
    operands = [kind.value(5), operand] if op == "cas" else [operand]
    old = kind.count(atomic(w, op, pointer, *operands, scopes=("gpu", "sys", "cta"), mask=mask))
    olds = [first[rank] * at.visits * enabled[rank] for rank in range(at.size)]
    w.add(at, f"tl.where({mask}, {old}, 0)" if mask else old, olds)


def shared_update(w, at, nest):
    """Every program applies an atomic to one cell and drops the result. Their order does not matter."""
    op = w.pick("add", "max", "min", "and", "or", "xor")
    kind = w.type(op)
    (operand, values), (mask, enabled) = _operands(w, kind, at), _mask(w, at, op)
    last = functools.reduce(RESULTS[op], (value for value, on in zip(values, enabled, strict=True) if on), 5)
    pointer = kind.pointer(w.cells("cell", kind, [5] * at.visits, [last] * at.visits), at.visit)
    w.write(atomic(w, op, pointer, operand, mask=mask))


def countdown(w, at, nest):
    """No atomic: the same tensor code stands before a loop and at its end."""
    left, most, trips = w.name("left"), w.name("most"), w.name("trips")
    how = w.feature("repeated code", "reduction", "scan", "masked load", "layout change")
    if how == "masked load":
        table = w.cells("table", INT32, range(8), range(8))
        measure = f"tl.max(tl.load({table} + {left}, mask={left} > 0, other=0))"
    elif how == "scan":
        measure = f"tl.max(tl.cumsum(({left} > 0).to(tl.int32), 0))"
    elif how == "layout change":
        square = f"tl.reshape({left}, [{w.block // 8}, 8])"
        measure = f"tl.max(tl.reshape(tl.trans({square}), [{w.block}]) * (lane + 1))"
    else:
        measure = f"tl.max({left})"
    w.write(f"{left} = lane % (pid + two)", f"{trips} = 0", f"{most} = {measure}")
    with w.suite(f"while {most} > 0"):
        w.write(f"{left} -= 1", f"{trips} += 1", f"{most} = {measure}")
    w.add(at, trips, [(pid + 1) * at.visits for pid in at.group])

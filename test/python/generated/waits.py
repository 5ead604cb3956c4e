"""The ways to read a cell that others are changing, and to wait until it holds a value."""

import dataclasses

from .cells import INT32

ANY = ("acq_rel", "relaxed", "acquire", "release")
ACQUIRES = ("acq_rel", "acquire")
RELEASES = ("acq_rel", "release")

#: For each atomic, an operand that leaves a count from 0 to 99 as it is.
_NEUTRAL = {"add": 0, "or": 0, "xor": 0, "max": 0, "min": 99, "and": 127}


def atomic(w, op, pointer, *operands, sems=ANY, scopes=("gpu", "sys"), mask=None):
    """Kernel text for an atomic with one of the allowed orders and scopes."""
    w.features.add(f"atomic: {op}")
    sem, scope = w.feature("sem", *sems), w.feature("scope", *scopes)
    words = [pointer, *operands]
    words += [f"mask={mask}"] if mask else []
    words += [f'sem="{sem}"'] if sem != "acq_rel" else []
    words += [f'scope="{scope}"'] if scope != "gpu" else []
    return f"tl.atomic_{op}({', '.join(words)})"


def synchronise(w, at):
    """The contract holds in a kernel that synchronises, however little."""
    w.write(atomic(w, "add", w.cells("done", INT32, [0], [at.visits * at.size]), "1", sems=["release"]))


def load(w, pointer, mask=None, other=None):
    """Kernel text for a load that sees others' writes."""
    how = w.feature("load", "volatile=True", 'cache_modifier=".cv"', 'volatile=True, cache_modifier=".cg"')
    return f"tl.load({pointer}, {f'mask={mask}, other={other}, ' if mask else ''}{how})"


def assembly(text, constraint, dtype, is_pure=False):
    """Kernel text for a scalar that inline assembly gives."""
    options = f"dtype=tl.{dtype}, is_pure={is_pure}, pack=1"
    return f'tl.inline_asm_elementwise("{text}", "{constraint}", [], {options})'


def device_assert(w):
    """One that holds. On a tensor, it hides a barrier."""
    w.is_debug = True
    w.write(f'tl.device_assert({w.feature("asserted", "lane", "pid")} + two > 0, "positive")')


def atomic_read(w, kind, pointer, sems=ANY, mask=None, exclude=()):
    op = w.pick(*(op for op in kind.atomics if op not in ("xchg", *exclude)))
    if op == "cas":
        return atomic(w, op, pointer, kind.value(0), kind.value(0), sems=sems)
    return atomic(w, op, pointer, kind.value(_NEUTRAL[op]), sems=sems, mask=mask)


@dataclasses.dataclass(frozen=True)
class Poll:
    text: str
    #: It is a load, which each wave may make for itself and which acquires only if it is volatile.
    is_load: bool


def poll(w, kind, pointer, sems=ANY, loads_only=False):
    """An expression for the cell's present value."""
    atomics = ["atomic", "atomic", "atomic"] + (["tensor atomic"] if "add" in kind.atomics else [])
    style = w.feature("poll", *([] if loads_only else atomics), "load", "load", "tensor load")
    mask = w.pick(None, None, None, "two > 0")
    if style == "atomic":
        return Poll(atomic_read(w, kind, pointer, sems, mask), False)
    if style == "load":
        return Poll(load(w, pointer, mask, 0), True)
    pointers = f"{pointer} + tl.zeros([{w.pick(1, 4, 64, 128)}], tl.int32)"
    if style == "tensor load":
        values = load(w, pointers, mask, 0)
    else:
        values = atomic_read(w, kind, pointers, sems, exclude=["cas"])
    return Poll(f"tl.{w.pick('max', 'min')}({values}).to({kind.tl})", style == "tensor load")


class Meanwhile:
    """What a loop does besides polling. Whatever the number of trips, it adds nothing to `acc`."""

    def __init__(self, w, at):
        self.w, self.at = w, at
        kinds = ("count", "barrier", "sum", "scan", "atomic", "sleep", "assert")
        self.kind = w.feature("meanwhile", *["nothing"] * 6, *kinds)
        if self.kind == "nothing":
            return
        self.trips, self.work = w.name("trips"), w.name("work")
        w.write(f"{self.trips} = 0")
        if self.kind in ("sum", "scan"):
            self.ones = w.tiles("ones", 1, fill=1)
        if self.kind == "atomic":
            self.beats = w.tiles("beats", at.visits * at.size)
        if self.kind in ("sum", "scan", "atomic"):
            w.write(f"{self.work} = 0")

    def trip(self):
        w = self.w
        if self.kind in ("sum", "scan"):
            ones = f"tl.load({self.ones} + (lane + {self.trips}) % {w.block}, mask=lane < 5, other=0)"
            total = f"tl.sum({ones})" if self.kind == "sum" else f"tl.max(tl.cumsum({ones}, 0))"
            w.write(f"{self.work} += {total} - 4")
        elif self.kind == "atomic":
            beat = atomic(w, "add", f"{self.beats} + {self.at.row()}", "1", scopes=("gpu", "cta"))
            w.write(f"{self.work} = {beat} + 1")
        elif self.kind == "barrier":
            w.write("tl.debug_barrier()")
        elif self.kind == "sleep":
            w.write(assembly(r"s_sleep 1\ns_mov_b32 $0, 0", "=s", "int32"))
        elif self.kind == "assert":
            device_assert(w)
        if self.kind != "nothing":
            w.write(f"{self.trips} += 1")

    def finish(self):
        w, at = self.w, self.at
        if self.kind in ("sum", "scan", "atomic"):
            w.add(at, f"{self.work} - {self.trips}", [0] * at.size)
        elif self.kind != "nothing":
            counts = w.tiles("counts", at.visits * at.size, "{} == {}[:, :1]", -1)
            w.write(f"tl.store({counts} + {at.row()} * {w.block} + lane, {self.trips})")


def spin(w, at, read, pending, unready):
    """Repeats the Poll `read` while `pending`, text about `{}`, holds of its value, as it does of `unready`.

    Returns the variable that holds the last value, or None if the loop keeps none.
    """
    shapes = ["read first", "in condition", "seeded", "flag", "nested", "bounded first", "deadline"]
    shape = w.feature("loop", *shapes)
    seen, meanwhile = w.name("seen"), Meanwhile(w, at)
    waiting = pending.format(seen)
    if shape == "in condition":
        with w.suite(f"while {pending.format(read.text)}"):
            meanwhile.trip()
        meanwhile.finish()
        return None
    w.write(f"{seen} = {unready if shape in ('seeded', 'flag') else read.text}")
    if shape == "bounded first":
        _bounded(w, seen, read, waiting)
    done, start = w.name("done"), w.name("start")
    if shape in ("flag", "deadline"):
        w.write(f"{done} = False")
    if shape == "deadline":
        own_clock = assembly(r"s_memrealtime $0\ns_waitcnt lgkmcnt(0)", "=s", "int64")
        clock = w.pick(
            own_clock, own_clock, *["tl.extra.hip.memrealtime()"] * ("memrealtime" not in w.host.lacks)
        )
        w.write(f"{start} = {clock}")
    goes_on = {"flag": f"not {done}", "deadline": f"({waiting}) & (not {done})"}.get(shape, waiting)
    with w.suite(f"while {goes_on}"):
        meanwhile.trip()
        if shape == "nested":
            _bounded(w, seen, read, waiting)
        else:
            w.write(f"{seen} = {read.text}")
        if shape == "flag":
            w.write(f"{done} = not ({waiting})")
        elif shape == "deadline":  # It is never met.
            w.write(f"{done} = {clock} - {start} > {2**50}")
    meanwhile.finish()
    return seen


def _bounded(w, seen, read, waiting):
    tries = w.name("tries")
    w.write(f"{tries} = 0")
    with w.suite(f"while ({waiting}) & ({tries} < {w.pick('two', '3')})"):
        w.write(f"{seen} = {read.text}", f"{tries} += 1")


def wait(w, at, kind, pointer, pending, unready, acquire, loads_only=False):
    """Waits on a cell. With `acquire`, what its writers stored before they released it can then be read."""
    if not at.pipelined and w.feature("called wait", False, False, False, True):
        with w.function(noinline=True):
            _wait(w, at, kind, pointer, pending, unready, acquire, loads_only)
        return None
    return _wait(w, at, kind, pointer, pending, unready, acquire, loads_only)


def _wait(w, at, kind, pointer, pending, unready, acquire, loads_only):
    fenced = acquire and w.pick(False, True)
    read = poll(w, kind, pointer, ACQUIRES if acquire and not fenced else ANY, loads_only)
    seen = spin(w, at, read, pending, kind.value(unready))
    if acquire and not fenced and "volatile=True" in read.text:
        w.features.add("acquired by: a volatile poll")
    elif acquire and (fenced or read.is_load):
        w.write(atomic_read(w, kind, pointer, ACQUIRES))
    return seen

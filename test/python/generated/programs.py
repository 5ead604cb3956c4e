"""The Hypothesis strategy: idioms, inside branches, loops and functions, and how to compile them."""

import dataclasses
import hashlib

from hypothesis import strategies as st

from . import idioms, lds, orders, scalars, tensors
from .cells import INT32
from .host import Host
from .waits import atomic
from .writer import WIDE, Place, Writer

MAX_DEPTH = 3
#: These idioms may stand anywhere.
ALONE = (
    *(idioms.private_update, idioms.shared_update, idioms.mutex, idioms.ticket_lock, idioms.work_queue),
    *(idioms.cas_retry, idioms.last_one_done, idioms.countdown, tensors.tensor_update, tensors.hinted_copy),
    *(scalars.try_claim, scalars.newest_version, scalars.same_cell, scalars.look_before_max),
    *(scalars.peek, scalars.seqlock, lds.hand_over),
    *(orders.select_after_unlock, orders.first_touch, orders.loose_choice, orders.store_then_load),
)
#: These wait for others of the group, so no lock may be held.
TOGETHER = (
    *(idioms.grid_barrier, idioms.relay, idioms.flags, idioms.two_counters, idioms.look_back, idioms.gather),
    *(scalars.flag_for_each_thread, tensors.pipelined_read, orders.mailbox, orders.produce),
)


@dataclasses.dataclass(frozen=True)
class Program:
    #: A case file, as `triton-hcu-fix repro` takes them. Its docstring says how to compile it.
    source: str
    #: The choices that made it, such as "type: int64".
    features: frozenset

    @property
    def name(self):
        return "generated_" + hashlib.sha256(self.source.encode()).hexdigest()[:12]

    def __repr__(self):
        return f"\n{self.source}"


@st.composite
def programs(draw, host: Host):
    num_warps = draw(st.sampled_from([1, 2, 4, 8, 16, 1]))
    w = Writer(
        draw,
        host,
        draw(st.integers(2, 4)),
        64 * num_warps,
        draw(st.sampled_from([64, 128, 32, 64])) * num_warps,
    )
    w.features |= {f"warps: {num_warps}", *[WIDE] * (w.block > 64 * num_warps)}
    profile = w.feature("profile", "hcu", "hcu", "portable")
    buffer_ops = w.feature("buffer ops", True, True, True, False)
    _Body(w).sequence(Place(range(len(w.totals))), leave=lambda: (w.store_total(), w.write("return")))
    w.store_total()
    summary = f"Generated for {w.arch}, the {profile} profile and buffer ops {'on' if buffer_ops else 'off'}."
    return Program(w.case(summary, num_warps), frozenset(w.features))


class _Body:
    def __init__(self, w):
        self.w = w
        #: Idioms still to be written. Compiling is what a campaign costs, so kernels stay small.
        self.budget = w.pick(1, 1, 1, 2, 2, 3)

    def sequence(self, at, leave=None):
        """At least one step. `leave` writes a return, where Triton allows one."""
        while True:
            if leave and at.size > 2 and self.w.feature("early return", False, False, False, True):
                with self.w.suite(f"if pid == {at.group[-1]}"):
                    leave()
                at = dataclasses.replace(at, group=at.group[:-1])
            self.step(at)
            if self.budget <= 0 or (at.depth > 0 and self.w.pick(True, False)):
                return

    def step(self, at):
        if at.depth < MAX_DEPTH and self.w.pick(False, False, True):
            self.w.feature("inside", self.branch, self.loop, *[self.call] * (not at.pipelined))(at)
            return
        self.budget -= 1
        often = (
            idioms.grid_barrier,
            idioms.flags,
            *[idioms.mutex] * 2,
            *[lds.hand_over] * 3,
            tensors.tensor_update,
        )
        idiom = self.w.feature("idiom", *(ALONE if at.exclusive else (*TOGETHER, *ALONE, *often)))
        # Nearly every idiom hands something over. A kernel that only produces is promised nothing about that.
        beside = (
            None if idiom in (lds.hand_over, orders.produce) else self.w.pick(*[None] * 6, "before", "after")
        )
        if beside == "before":
            lds.use(self.w, at)
        idiom(self.w, at, self.nest)
        if beside == "after":
            lds.use(self.w, at)

    def nest(self, at):
        if self.budget > 0 and self.w.pick(False, True):
            self.step(at)

    def branch(self, at):
        group = at.group
        condition, taken, others = self.w.pick(
            ("two > 0", group, group[:0]),
            (f"pid != {group[0]}", group[1:], group[:1]),
            (f"{at.rank} % 2 == 0", group[::2], group[1::2]),
        )
        with self.w.suite(f"if {condition}"):
            if taken:
                self.sequence(at.inner(group=taken))
        if others and (self.budget > 0 or not taken):
            with self.w.suite("else"):
                self.sequence(at.inner(group=others))

    def loop(self, at):
        """Two trips, counted in one of several ways."""
        w, index = self.w, self.w.name("i")
        counter = w.feature("counted by", "range", "while", "pipelined range", "reduction", "atomic")
        pipelined = at.pipelined or counter == "pipelined range"
        inside = at.inner(visits=2 * at.visits, visit=at.row(index, 2), pipelined=pipelined)
        if counter.endswith("range"):
            trips = (
                "tl.range(two, num_stages=3)"
                if counter == "pipelined range"
                else f"range({w.pick('two', 2)})"
            )
            with w.suite(f"for {index} in {trips}"):
                self.sequence(inside)
            return
        if counter == "atomic":
            rows = at.visits * at.size
            pointer = f"{w.cells('trips', INT32, [0] * rows, [3] * rows)} + {at.row()}"
            first = following = atomic(w, "add", pointer, "1", scopes=("gpu", "cta"))
        elif counter == "reduction":
            first, following = "tl.min(lane * two)", f"tl.min(lane * two + {index} + 1)"
        else:
            first, following = "0", f"{index} + 1"
        w.write(f"{index} = {first}")
        with w.suite(f"while {index} < two"):
            self.sequence(inside)
            w.write(f"{index} = {following}")

    def call(self, at):
        with self.w.function(noinline=self.w.feature("noinline", True, False)):
            self.sequence(at.inner(), leave=lambda: self.w.write("return acc"))

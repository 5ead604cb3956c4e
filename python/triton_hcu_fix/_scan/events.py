"""What a walk through a kernel meets."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .values import Origin, Value

#: (file, line), then the same for each call that leads there.
Places = tuple[tuple[str, int], ...]


class Tail(NamedTuple):
    """The code since the last operation that branches on the thread or on a mask."""

    #: Operations of one kind end in blocks that look alike.
    kind: str
    arithmetic: tuple[str, ...] = ()


@dataclass(eq=False)
class Access(Origin):
    #: "load", "store", or an atomic's name without its prefix.
    name: str
    places: Places
    #: By the names of Triton's parameters, with its defaults.
    arguments: dict[str, Value]
    in_while: bool
    #: The line of a tensor's write before it, with no barrier between.
    open_write: int | None

    @property
    def is_atomic(self) -> bool:
        return self.name not in ("load", "store")

    @property
    def is_tensor(self) -> bool:
        return self.arguments["pointer"].rank > 0

    @property
    def is_masked(self) -> bool:
        return not self.arguments["mask"].is_always(None, True)

    @property
    def is_volatile(self) -> bool:
        return self.name == "load" and self.arguments["volatile"].may_be(True)

    @property
    def is_coherent(self) -> bool:
        """It has the modifier `.cv`."""
        return self.name == "load" and self.arguments["cache_modifier"].is_sometimes(".cv")


@dataclass
class Loop:
    places: Places
    #: The ways in which the code before it may end, and those in which its body may.
    before: frozenset[Tail]
    latch: frozenset[Tail]
    accesses: list[Access]
    #: The variables that it carries.
    carried: set[Origin]
    #: For each test that the condition of a `while` joins, what it comes from. A `for` has none.
    tests: list[frozenset[Origin]]
    #: Threads pass data to each other in it, or meet at a barrier.
    exchanges: bool


@dataclass
class Events:
    accesses: list[Access] = field(default_factory=list)
    loops: list[Loop] = field(default_factory=list)
    #: What reaches memory, steers a branch or leaves the kernel.
    needed: set[Origin] = field(default_factory=set)
    #: How many times threads have passed data to each other, or met at a barrier.
    exchanges: int = 0
    #: For each barrier that the source asks for, how many accesses come before it.
    barriers: list[int] = field(default_factory=list)
    #: The functions that were called.
    called: set[tuple[str, int]] = field(default_factory=set)


#: No two blocks that merge are longer.
_MAX_TAIL = 24
_MAX_TAILS = 16


@dataclass
class Past:
    """What may have come just before a point of the kernel."""

    tails: frozenset[Tail] = frozenset()
    #: The line of a tensor's write that no barrier has followed.
    open_write: int | None = None

    def branch(self, kind: str) -> None:
        self.tails = frozenset([Tail(kind)])

    def compute(self, name: str) -> None:
        self.tails = frozenset(
            Tail(kind, (*arithmetic, name)) for kind, arithmetic in self.tails if len(arithmetic) < _MAX_TAIL
        )

    def join(self, other: "Past") -> "Past":
        shortest = sorted(self.tails | other.tails, key=lambda tail: (len(tail.arithmetic), tail))
        return Past(frozenset(shortest[:_MAX_TAILS]), self.open_write or other.open_write)

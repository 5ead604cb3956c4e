"""What a launch leaves behind, as plain values that can be kept, compared and pickled."""

from dataclasses import dataclass, field, fields


@dataclass(frozen=True)
class Counters:
    """What ran, in wave-instructions unless a field says otherwise."""

    instructions: int = 0
    barriers: int = 0
    #: The barriers that ran with some of the wave's lanes switched off.
    divergent_barriers: int = 0
    #: Loads, stores and atomics are those on global memory.
    loads: int = 0
    stores: int = 0
    atomics: int = 0
    #: Single atomic operations, one for each lane that took part.
    atomic_lanes: int = 0
    lds: int = 0
    #: Cache invalidates and write-backs.
    cache_controls: int = 0

    def __add__(self, other: "Counters") -> "Counters":
        return Counters(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))


@dataclass(frozen=True)
class Place:
    """A line of the user's source."""

    file: str
    line: int


@dataclass(frozen=True)
class Wave:
    """A wave of an unfinished workgroup, when its launch stopped."""

    workgroup: tuple[int, int, int]
    index: int
    #: "running", "spinning", "barrier", "finished", or "stopped" for the wave that ended the launch.
    #: A race lists only its two waves, as "racing", the earlier first, each at its access and with no lanes.
    state: str
    #: The lanes that run, and those that a divergent branch has switched off. Bit i is lane i.
    active: int
    masked: int
    #: The line, then each call that led to it. Empty if the assembly names no lines.
    source: tuple[Place, ...]
    instruction: str
    assembly_line: int


@dataclass(frozen=True)
class Launch:
    kernel: str
    grid: tuple[int, int, int]
    arch: str
    seed: int
    #: What the seed chose, in words.
    schedule: str
    #: "ok", "deadlock", "timeout", "fault", "race" or "unsupported".
    outcome: str
    #: The cause in one line. Empty if the outcome is "ok".
    cause: str = ""
    waves: tuple[Wave, ...] = field(default=(), repr=False)
    #: Workgroups that never started.
    unstarted: int = 0
    counters: Counters = Counters()
    #: CPU time in the executor, without compiling.
    seconds: float = field(default=0.0, compare=False)

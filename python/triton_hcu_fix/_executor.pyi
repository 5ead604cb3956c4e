"""The executor's core: runs gfx90a and gfx942 assembly on the CPU, all workgroups at once."""

from collections.abc import Callable, Sequence
from typing import Literal, final

MAX_WORKGROUPS: int
"""The largest grid (x * y * z) that `Program.launch` accepts."""
MAX_DEFAULT_RESIDENT: int
"""The most workgroups of any kernel that any chip holds at once."""
COMPUTE_UNITS: dict[str, int]
"""By `Chip.runs_as`."""
DEFAULT_STEP_LIMIT: int
"""The wave-instructions after which a launch ends as "timeout" unless `step_limit` says otherwise."""

class AssemblyError(ValueError):
    """The text is malformed, or not for a supported chip. The message names the line."""

@final
class Block:
    """The instructions from one label, `; %bb.N:` comment or branch to the next."""

    label: str
    comment: str
    """What follows the label on its line: LLVM's name for the block."""
    successors: list[int]
    """Indexes into `Listing.blocks`: the targets of its branches, then the block that it runs on into."""
    instructions: list[tuple[str, str, int, tuple[tuple[str, int, int], ...]]]
    """The mnemonic with its encoding suffix, the operands, the assembly's line, and the source: file, line
    and column, innermost first. The comment "; wave barrier" counts as a mnemonic."""

@final
class Listing:
    """Assembly for any AMDGPU chip, taken apart but not decoded. Bytes that are not UTF-8 are escaped
    surrogates, both ways."""

    def __init__(self, assembly: str) -> None:
        """Raises AssemblyError. A text that is cut short is no error: see `has_metadata`."""

    target: str
    """Such as "gfx90a". Empty if the text names none."""
    kernels: list[str]
    descriptor: dict[str, int]
    """The `.amdhsa_` directives that have a plain number, without that prefix."""
    has_metadata: bool
    """Whether it has a whole `.amdgpu_metadata` block, with which LLVM ends its output."""
    blocks: list[Block]
    """Of every function, in the text's order. Some are empty."""

@final
class Argument:
    """One explicit kernel argument, as the assembly's metadata lists it."""

    offset: int
    size: int

@final
class Location:
    """A place in the user's source, from a `.loc` directive."""

    file: str
    line: int

@final
class Instruction:
    """One instruction of a program. Its index in `Program.instructions` is its `pc`."""

    opcode: str
    """Without an encoding suffix such as `_e32` or `_dpp`."""
    text: str
    assembly_line: int
    """Counted from 1."""
    source: list[Location]
    """Innermost first, then each place it was inlined at. Empty if the assembly has no line for it."""

@final
class Poll:
    """An instruction's latest poll, as its first lane made it."""

    pc: int
    address: int
    seen: bytes
    """At most the first 8 bytes."""
    count: int
    """How often in a row the instruction has polled that address."""

@final
class Wave:
    """Where a wave stood when the launch stopped."""

    workgroup: tuple[int, int, int]
    index: int
    """Within its workgroup: lane i of wave w is thread 64 * w + i."""
    state: Literal["running", "spinning", "barrier", "finished", "stopped"]
    """
    "spinning": repeats a loop with no progress. "barrier": waits for the rest of its workgroup.
    "stopped": this wave met the fault or the unsupported instruction.
    """
    pc: int
    """For a spinning wave, the memory read that its loop polls, if it has one."""
    active: int
    """The EXEC mask at `pc`: bit i is lane i."""
    masked: int
    """The lanes that stay switched off (in a deadlock: throughout the repeated loop)."""
    reads: dict[int, bytes]
    """By address, what its latest read of a buffer gave. In a deadlock: what every poll of its loop gave."""
    polls: list[Poll]
    """For each atomic that has changed nothing, and each load that has bypassed the caches."""

@final
class RacingAccess:
    workgroup: int
    """In the order of dispatch: x counts fastest."""
    wave: int
    pc: int
    use: Literal["load", "scalar load", "atomic", "store"]

@final
class Race:
    earlier: RacingAccess
    later: RacingAccess
    address: int
    is_in_lds: bool
    gap: Literal[
        "everything",
        "barrier",
        "wait before barrier",
        "barrier before release",
        "release",
        "write-back",
        "barrier after acquire",
        "acquire",
        "scalar invalidate",
        "lanes",
    ]
    """The first link that is missing from the chain that would order them."""
    gap_pc: int | None
    """The barrier, flag or poll beside which that link belongs."""

@final
class Counters:
    instructions: int
    """Wave-instructions executed."""
    barriers: int
    """`s_barrier` instructions executed, counted once for each wave."""
    divergent_barriers: int
    """Those among `barriers` that ran with some of the wave's lanes switched off."""
    loads: int
    """Wave-instructions that read global memory, vector or scalar."""
    stores: int
    atomics: int
    """Wave-instructions with at least one lane in range."""
    atomic_lanes: int
    """Single atomic operations on global memory."""
    lds: int
    """Wave-instructions that access LDS."""
    cache_controls: int
    """Invalidates and write-backs."""

@final
class Result:
    outcome: Literal["ok", "deadlock", "timeout", "fault", "unsupported", "race"]
    """A "deadlock" is proved by a repeated state. "timeout" means that the step limit was reached."""
    message: str
    """The cause in one line, without its place (see the "stopped" wave). Empty if "ok"."""
    address: int | None
    """Where a faulting access to global memory went."""
    race: Race | None
    race_bytes: int
    """The most memory that race detection used."""
    schedule: str
    """What the seed chose, in words, such as "round robin"."""
    waves: list[Wave]
    """Every wave of every workgroup that had started and not finished. Empty if "ok"."""
    unstarted: int
    """Workgroups that never started. In a deadlock, more than 0 means that the grid did not fit."""
    counters: Counters
    executions: list[int]
    """How often each instruction ran, summed over waves, indexed by `pc`."""

@final
class Program:
    """A parsed kernel. Immutable: parse once and launch it any number of times, from any thread."""

    def __init__(self, assembly: str) -> None:
        """Reads Triton's `asm["amdgcn"]`. Raises AssemblyError.

        `_support.chips` says which model runs the assembly's chip.
        An unknown instruction is no error here: a launch that reaches it ends as "unsupported".
        """

    name: str
    arguments: list[Argument]
    """In order, with the scratch pointers that Triton appends; without the hidden ones."""
    argument_size: int
    """Where the last of `arguments` ends."""
    vgpr_count: int
    """The vector registers that each thread is allotted."""
    instructions: list[Instruction]
    """Built anew on each access: keep it."""

    def workgroups_that_fit(self, lds_size: int, lds_limit: int = ...) -> int:
        """How many the chip holds at once, going by their waves, registers and LDS."""

    def launch(
        self,
        arguments: bytes,
        buffers: Sequence[tuple[int, int, bool]],
        grid: tuple[int, int, int],
        lds_size: int = 0,
        *,
        lds_limit: int = ...,
        seed: int = 0,
        noise: bool = False,
        resident: int | None = None,
        step_limit: int = ...,
        strict_release: bool = False,
        races: bool = False,
        race_memory: int = ...,
        print: Callable[[bytes], object] | None = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> Result:
        """Runs the kernel. Raises ValueError for a launch that is malformed or past a limit.

        arguments: `argument_size` bytes, laid out as `Program.arguments` says. A pointer is a host
            address (`data_ptr()`, `ctypes.data`) or 0. The hidden arguments are filled in here.
        buffers: (host address, bytes, writable) of all the memory that the kernel may touch. It is
            used in place, so keep it alive. Ranges may overlap. Any other access is a "fault".
            Whatever the outcome, every write that was executed has reached the buffers on return.
        grid: workgroups in x, y and z. An empty grid is "ok".
        lds_size: bytes of dynamic LDS (Triton's `metadata.shared`).
        lds_limit: the bytes of LDS that the chip has for a workgroup, by default 64 KiB.
        seed: 0 to 2**64 - 1. It alone picks the schedule and replays it exactly. 0 is round robin,
            and any 8 seeds in a row cover every kind.
        noise: LDS, scratch and registers start as noise and not as zeros.
        resident: the most workgroups on the chip at once, by default `workgroups_that_fit`. The rest
            start as others finish.
        strict_release: Hygon's memory model: a release covers no write, or write-back, still in flight.
        races: the first data race ends the launch as "race". It does not change the schedule.
        race_memory: the bytes past which race detection ends the launch as "unsupported": 4 GiB.
        print: called with what a lane passed to printf: a word whose low bit picks stderr, the format and
            the arguments, each in a multiple of 8 bytes. What it raises ends the launch and propagates.
        progress: called about ten times a second with (wave-instructions, finished workgroups).
            What it raises ends the launch and propagates, as KeyboardInterrupt does on Ctrl-C
            with or without it. The GIL is released in between.
        """

"""A release whose flag can leave before its write-back of the cache is done."""

from collections.abc import Iterator
from functools import partial

from ..._analysis import Kind
from ..._support import machine_code
from ..finding import Rule
from ..readers.assembly import Instruction, Program
from . import synchronising
from .detector import AssemblyKernel, Detector, Fault


def _overtaking(program: Program) -> Iterator[tuple[int, int, Instruction]]:
    """(the block of a write-back, the block of a write that it reaches with no wait between, that write)."""
    seen: set[tuple[int, bool]] = set()
    work: list[tuple[int, int | None]] = [(block, None) for block in range(len(program.blocks))]
    while work:
        block, pending = work.pop()
        if (block, pending is None) in seen:
            continue
        seen.add((block, pending is None))
        for each in program.blocks[block].instructions:
            if each.opcode.startswith(machine_code.WRITE_BACKS):
                pending = block
            elif pending is not None and machine_code.awaits_write_backs(each.text):
                pending = None
            elif pending is not None and each.kind in (Kind.ATOMIC, Kind.STORE):
                yield pending, block, each
                pending = None
        work += [(successor, pending) for successor in program.successors[block]]


def _in_assembly(kernel: AssemblyKernel) -> Iterator[Fault]:
    for write_back, block, write in _overtaking(kernel.program):
        if not synchronising.releases_in_assembly(kernel):
            return
        yield Fault(
            write.trace,
            "This release does not wait until the cache has been written back. A program that sees the "
            "flag can still read old data.",
            "write the data with atomics, which do not stay in the cache",
            draw=partial(kernel.program.graph, [write_back, block]),
        )


RULE = Rule(
    "unawaited-write-back",
    "error",
    "A release does not wait for its write-back of the cache",
    """
```python
tl.store(tile + tl.arange(0, BLOCK), values)
tl.debug_barrier()
tl.atomic_xchg(ready, 1, sem="release")  # reported on gfx942, if its s_waitcnt is missing
```

A release first writes the L2 cache back to memory (`buffer_wbl2`, or `global_wb` on gfx12), and must wait
for that before it sets the flag. Older versions of LLVM drop that `s_waitcnt` when the wave has no other
access outstanding. The flag can then overtake the data.

The plugin fixes it.

The rule needs the assembly. It leaves out kernels such as histograms, whose atomics release only because
that is the default.
""",
)
DETECTOR = Detector(RULE, ("amd",), in_assembly=_in_assembly)

"""A loop whose exit tests nothing that changes."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import dropwhile

from ..._analysis import Kind
from ..finding import Rule
from ..places import Trace, place_of
from ..readers import ttir
from ..readers.assembly import Instruction
from .detector import AssemblyKernel, Detector, Fault, IRKernel
from .waits import WAIT_PROPERLY, Stuck, asks_for_fresh, at_while, stuck_loops

_MAX_SEARCH = 64
_TESTS = re.compile(r"_cmp|s_cbranch")
_READS_DESTINATION = re.compile(r"mac|addk|mulk|dot\dc|bitset|cmov|swap|movrel|saveexec|writelane|sdwa")
_READS_OUTSIDE = re.compile(r"_load|_atomic|ds_|time|getreg|sendmsg|swappc|s_trap")
_LOOKS_AT_LANES = re.compile(r"readfirstlane|readlane|bcnt|ff1|_dpp")


def _fault(trace: Trace, loop: ttir.Loop | None, follows_load: bool) -> Fault:
    """`loop` is the same loop in the source, if that is known."""
    trace, loads = at_while(trace, loop), loop.loads if loop else None
    if loads or (loads is None and follows_load):
        return Fault(
            trace,
            "This loop can never exit: the load that it waits on was moved out of it, and is read once. "
            "A program that has to wait will hang.",
            WAIT_PROPERLY,
            True if loads else None,
            is_worked_around=bool(loads and not asks_for_fresh(loads)),
        )
    return Fault(
        trace,
        "This loop can never exit: nothing in it changes its condition. A program that enters it will hang.",
        "update the condition inside the loop",
        by_compiler=False,
    )


def _lines(trace: Trace) -> list[tuple[str, int]]:
    return [(file, line) for file, line, _ in trace]


def _is_a_masked_copy(kernel: IRKernel, stuck: Stuck) -> bool:
    """LLVM copies a wait for each value of its poll's mask. With it off, the source never ends either."""
    function = stuck.function
    polling = [
        loop for loop in function.loops if not loop.is_endless and any(r.is_fresh for r in loop.steering)
    ]
    if stuck.loop.trace:
        lines = _lines(function.trace(stuck.loop.trace))
        return any(_lines(function.trace(loop.trace)) == lines for loop in polling)
    waits = kernel.source.loops if kernel.source else []
    is_masked = any(load.is_volatile and load.is_masked for loop in waits for load in loop.loads)
    return bool(polling) and is_masked and not stuck.on_plain_loads


def _in_ir(kernel: IRKernel) -> Iterator[Fault]:
    for stuck in stuck_loops(kernel):
        if stuck.loop.is_endless and not _is_a_masked_copy(kernel, stuck):
            yield stuck.place(_fault(stuck.trace, stuck.written, stuck.on_plain_loads))


def _repeats_itself(instructions: list[Instruction]) -> bool:
    """Whether every trip through these computes the same: none reads what an earlier trip wrote."""
    opcodes = " ".join(each.opcode for each in instructions)
    # As lanes leave a loop, what the rest learn about each other changes.
    if any(each.gathers_lanes for each in instructions) and _LOOKS_AT_LANES.search(opcodes):
        return False
    inherited: set[str] = set()
    written: set[str] = set()
    for each in instructions:
        opcode = each.opcode
        if _READS_OUTSIDE.search(opcode):
            return False
        writes, reads = each.writes_and_reads()
        if _READS_DESTINATION.search(opcode):
            reads |= writes
        elif writes <= reads and (each.gathers_lanes or opcode.startswith("s_mov")):
            # Adding the same lanes to a mask again changes nothing.
            writes, reads = set(), reads - writes
        inherited |= reads - written
        written |= writes
    return not inherited & written


def _test_of(kernel: AssemblyKernel, loop: int) -> Trace:
    """The line of a one-block loop, whose test may have been hoisted with its load."""
    predecessors = kernel.program.predecessors
    nearest = [loop]
    for index in nearest:
        if len(nearest) < _MAX_SEARCH:
            nearest += [each for each in predecessors[index] if each not in nearest]
    tests = []
    for index in nearest:
        instructions = kernel.program.blocks[index].instructions
        if index != loop:
            instructions = list(dropwhile(lambda each: each.kind is not Kind.LOAD, instructions))
        tests += [each.trace for each in instructions[::-1] if _TESTS.search(each.opcode) and each.trace]
    whiles = kernel.source.loops_by_test if kernel.source else {}
    return next((trace for trace in tests if trace[0][1:] in whiles), tests[0] if tests else ())


def _keeps_a_masked_poll(kernel: AssemblyKernel, written: ttir.Loop) -> bool:
    """As `_is_a_masked_copy`."""
    masked = {load.place for load in written.loads if load.is_volatile and load.is_masked}
    loads = (each for each in kernel.program.instructions if each.kind is Kind.LOAD and each.bypasses_cache)
    return bool(masked) and any(place_of(each.trace) in masked for each in loads)


def _in_assembly(kernel: AssemblyKernel) -> Iterator[Fault]:
    for index, block in enumerate(kernel.program.blocks):
        if index in block.successors and _repeats_itself(block.instructions):
            trace = _test_of(kernel, index)
            written = kernel.source.loop_at(trace) if kernel.source else None
            if not (written and _keeps_a_masked_poll(kernel, written)):
                yield _fault(trace, written, True)._replace(draw=partial(kernel.program.graph, [index]))


RULE = Rule(
    "endless-loop",
    "error",
    "A loop can never exit",
    """
```python
seen = tl.load(flag)
while seen == 0:  # reported
    seen = tl.load(flag)
tl.store(out, seen)
```

Nothing that the loop tests changes from one iteration to the next, so a program that enters it hangs.
Usually LLVM has moved the load out of the loop: see [`lost-volatile`](#lost-volatile) and
[`plain-load-wait`](#plain-load-wait).

The plugin fixes a loop that waits on a load. A loop that never updates its condition must change.

The rule leaves out a loop that reads memory in each iteration, even if nobody will write what it waits for,
and a wait that is endless only where its poll's mask is off. In assembly it examines only loops of one
block.
""",
)
DETECTOR = Detector(RULE, ("amd", "metax"), _in_ir, _in_assembly)

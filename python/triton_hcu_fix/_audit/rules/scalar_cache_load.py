"""A load after an acquire that goes through the scalar cache, which no acquire refreshes.

Assembly shows it. For LLVM IR, ScalarLoads.cpp foresees the plain cases.
"""

from collections.abc import Callable, Iterator
from functools import partial

from ..._analysis import Kind
from ..._support import machine_code
from ..finding import Rule
from ..graph import Graph
from ..places import Place, Trace, place_of
from ..readers.assembly import Instruction, Program, registers
from ..readers.ttir import Source
from . import synchronising
from .detector import AssemblyKernel, Detector, Fault, IRKernel

_SCALAR_LOADS = ("s_load_", "s_buffer_load_")


def _fault(trace: Trace, draw: Callable[[], Graph]) -> Fault:
    return Fault(
        trace,
        "This load follows an acquire, but goes through the scalar cache, which the acquire does not "
        "refresh. It can give a value from before the lock was taken or the wait ended.",
        "read the value with `tl.atomic_add(pointer, 0)`",
        draw=draw,
    )


def _in_ir(kernel: IRKernel) -> Iterator[Fault]:
    function = kernel.entry
    links = function.facts.scalar_loads
    for link in links if links and synchronising.in_ir(kernel) else ():
        load = function.effects[link.effect]
        yield _fault(function.trace(load.trace), partial(function.graph, [link.block, load.block]))


def _tallies(source: Source | None) -> set[Place | None]:
    """The places of the tensor atomics that acquire only by default, and whose result is unused."""
    atomics = source.atomics if source else []
    real = {each.place for each in atomics if not each.elements or each.is_used or each.is_one_way}
    return {each.place for each in atomics} - real - {None}


def _loads_after_acquires(program: Program, tallies: set[Place | None]) -> Iterator[tuple[int, int, int]]:
    """(the block of an acquire, the block of a scalar load that it reaches, the load's position there)."""
    seen: set[tuple[int, bool]] = set()
    work: list[tuple[int, int | None]] = [(program.entry, None)]
    while work:
        block, acquire = work.pop()
        if (block, acquire is None) in seen:
            continue
        seen.add((block, acquire is None))
        for position, each in enumerate(program.blocks[block].instructions):
            if "inv" in each.opcode:
                if machine_code.invalidates(each.text) and place_of(each.trace) not in tallies:
                    acquire = block
                elif each.opcode == "s_dcache_inv":
                    acquire = None
            elif acquire is not None and each.opcode.startswith(_SCALAR_LOADS) and not each.bypasses_cache:
                yield acquire, block, position
        work += [(successor, acquire) for successor in program.successors[block]]


def _follow_constants(instruction: Instruction, constant: set[str]) -> None:
    writes, reads = instruction.writes_and_reads()
    lane = instruction.operands.rpartition(",")[2].strip()
    # Scalars are spilled to the lanes of a vector register.
    if instruction.opcode.startswith("v_writelane"):
        writes = {f"{each}[{lane}]" for each in writes}
    elif instruction.opcode.startswith("v_readlane"):
        reads = {f"{each}[{lane}]" for each in reads}
    is_computed = instruction.kind not in (Kind.LOAD, Kind.ATOMIC, Kind.SHARED_LOAD)
    if instruction.opcode.startswith("s_getpc") or (is_computed and reads & constant):
        constant |= writes
    else:
        constant -= writes


def _reads_of_constants(program: Program) -> set[tuple[int, int]]:
    """The (block, position) of the scalar loads that may read the kernel's arguments, or its own data."""
    found = set()
    entering = {program.entry: program.launch_pointers}
    work = [program.entry]
    while work:
        block = work.pop()
        constant = set(entering[block])
        for position, each in enumerate(program.blocks[block].instructions):
            if (
                each.opcode.startswith(_SCALAR_LOADS)
                and registers("".join(each.operands.split(",")[1:2])) & constant
            ):
                found.add((block, position))
            _follow_constants(each, constant)
        for successor in program.successors[block]:
            if successor not in entering or not constant <= entering[successor]:
                entering[successor] = constant | entering.get(successor, set())
                work.append(successor)
    return found


def _ahead_of_acquires(kernel: IRKernel) -> set[Place | None]:
    """The places of the loads that no acquire can precede.

    The code generator may lay the two sides of a branch one after the other. The assembly then seems to
    have a path through both.
    """
    function = kernel.entry
    ahead: set[Place | None] = set()
    behind: set[Place | None] = set()
    seen: set[tuple[int, bool]] = set()
    work = [(0, False)]
    while work:
        block, has_acquired = visit = work.pop()
        if visit in seen:
            continue
        seen.add(visit)
        for effect in function.effects_by_block[block]:
            if effect.kind is Kind.LOAD and effect.trace:
                (behind if has_acquired else ahead).add(place_of(function.trace(effect.trace)))
            has_acquired |= effect.acquires or effect.kind is Kind.CALL
        work += [(successor, has_acquired) for successor in function.blocks[block].successors]
    return ahead - behind


def _in_assembly(kernel: AssemblyKernel) -> Iterator[Fault]:
    program = kernel.program
    loads = list(_loads_after_acquires(program, _tallies(kernel.source)))
    if loads and synchronising.in_assembly(kernel):
        harmless = _reads_of_constants(program)
        early = _ahead_of_acquires(kernel.ir) if kernel.ir else set()
        for acquire, block, position in loads:
            trace = program.blocks[block].instructions[position].trace
            if (block, position) not in harmless and place_of(trace) not in early:
                yield _fault(trace, partial(program.graph, [acquire, block]))


RULE = Rule(
    "scalar-cache-load",
    "error",
    "A load after an acquire can come from the scalar cache",
    """
```python
while tl.atomic_cas(work, 0, 1) == 1:
    pass
count = tl.load(work + 1)  # reported, if it became an s_load
```

On HCU and AMD, an acquire invalidates the vector caches and leaves the scalar cache alone. LLVM sends a
load through the scalar cache if its address is uniform and nothing earlier in the kernel seems to write
there. The load can then give a value from before the lock was taken.

The plugin fixes it. Without the plugin, read the value with `tl.atomic_add(pointer, 0)`.

Assembly shows every such load. LLVM IR alone shows only the plain cases. The rule leaves out kernels that
do not [synchronise](repairs.md#which-kernels-change), and does not ask whether any program writes the cell.
""",
)
DETECTOR = Detector(RULE, ("amd",), _in_ir, _in_assembly)

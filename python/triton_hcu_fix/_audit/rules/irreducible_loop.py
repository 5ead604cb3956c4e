"""A loop with two entries, between which a branch on the thread id splits a wave."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from ..._analysis import Kind, Loop
from ..finding import Rule
from ..graph import Edge, Graph, components
from ..places import Trace, in_triton
from ..readers.assembly import Instruction
from ..readers.llvm_ir import Function
from .detector import AssemblyKernel, Detector, Fault, IRKernel, blocks_of


def _what_lanes_share(kinds: set[Kind]) -> str | None:
    """What, among the effects of a loop, needs all the lanes of a wave at once."""
    if {Kind.SHARED_STORE, Kind.SHARED_LOAD} <= kinds:
        return "a hand-over through shared memory"
    if Kind.BARRIER in kinds:
        return "a barrier"
    return "an exchange between lanes" if Kind.LANE_EXCHANGE in kinds else None


def _fault(trace: Trace, shared: str) -> Fault:
    return Fault(
        trace,
        f"This loop was compiled with two entries, chosen by thread id, around {shared}. "
        "Some lanes go round while those they depend on are switched off: it can hang or give wrong values.",
        "do not end the loop's body with the same atomic, reduction or masked load that precedes the loop",
    )


def _splitting_edges(function: Function, loop: Loop) -> list[Edge]:
    """The edges by which a branch on the thread id sends lanes to different entries of `loop`."""
    entries, gateway = loop.entries, loop.gateway
    leads_to: defaultdict[int, set[int]] = defaultdict(set)
    for entry in entries:
        work = [entry]
        while work:
            block = work.pop()
            if entry not in leads_to[block]:
                leads_to[block].add(entry)
                # Whatever comes before the gateway leads to all entries alike.
                work += [
                    each for each in function.predecessors[block] if each not in entries and block != gateway
                ]
    edges = []
    for block in sorted(leads_to):
        targets = function.blocks[block].successors
        ways = {frozenset(leads_to[target]) for target in targets if target in leads_to}
        if function.blocks[block].is_divergent and len(ways) > 1:
            edges += [(block, target) for target in targets]
    return edges


def _splitting_exits(function: Function, outer: Loop) -> list[Edge]:
    """The same fault seen from inside: some lanes leave an inner loop while the rest go round."""
    edges = []
    for blocks in (set(loop.blocks) for loop in function.loops):
        if blocks < set(outer.blocks):
            for block in blocks:
                targets = function.blocks[block].successors
                if function.blocks[block].is_divergent and not blocks.issuperset(targets):
                    edges += [(block, target) for target in targets]
    return edges


def _graph(function: Function, loop: Loop, edges: list[Edge]) -> Graph:
    return function.graph(loop.blocks, edges + _splitting_exits(function, loop))


def _in_function(kernel: IRKernel, function: Function) -> Iterator[Fault]:
    explained: set[int] = set()
    for loop in function.loops:
        if len(loop.entries) == 1 or explained.issuperset(loop.entries):
            continue
        effects = function.effects_in(loop)
        kinds = {effect.kind for effect in effects}
        callees = [kernel.module.functions[effect.callee] for effect in effects if effect.kind is Kind.CALL]
        if any(callee.facts.has_barrier for callee in callees):
            kinds.add(Kind.BARRIER)
        shared = _what_lanes_share(kinds)
        # If every lane takes the same way in, the loop is only untidy.
        if shared and (edges := _splitting_edges(function, loop)):
            blocks = {*loop.blocks, *(block for block, _ in edges)}
            explained |= blocks
            fault = _fault(function.trace(loop.trace, *(effect.trace for effect in effects)), shared)
            draw = partial(_graph, function, loop, edges)
            yield fault._replace(draw=draw, explains=blocks_of(function, blocks))


def _in_ir(kernel: IRKernel) -> Iterator[Fault]:
    for function in kernel.functions:
        yield from _in_function(kernel, function)


def _loop_line(instructions: list[Instruction]) -> Trace:
    """The `while` is where the value that was handed over is compared."""
    own = [each for each in instructions if each.trace and not in_triton(each.trace[0][0])]
    tests = [each for each in own if "_cmp" in each.opcode]
    atomics = {each.trace for each in own if each.kind is not None}
    return next(
        (each.trace for each in [*tests, *own] if each.trace not in atomics), own[0].trace if own else ()
    )


def _in_assembly(kernel: AssemblyKernel) -> Iterator[Fault]:
    program = kernel.program
    blocks, successors = program.blocks, program.successors
    joins = {index for index, block in enumerate(blocks) if block.joins_entries}
    for loop in (each for each in (components(successors) if joins else ()) if each & joins):
        instructions = [each for index in sorted(loop) for each in blocks[index].instructions]
        shared = _what_lanes_share({each.kind for each in instructions if each.kind is not None})
        # Lanes leave the loop one by one only if a branch in it depends on the thread.
        exits = [
            (index, target)
            for index in sorted(loop)
            for each in blocks[index].instructions
            if each.gathers_lanes and each.operands.startswith("exec") and "_or_" not in each.opcode
            for target in successors[index]
        ]
        if shared and exits:
            yield _fault(_loop_line(instructions), shared)._replace(draw=partial(program.graph, loop, exits))


RULE = Rule(
    "irreducible-loop",
    "error",
    "A loop with two entries splits a wave around a barrier or a hand-over between lanes",
    """
```python
seen = tl.atomic_add(counter, 0)
while seen < n:  # reported
    seen = tl.atomic_add(counter, 0)
```

A scalar atomic compiles to "thread 0 runs it and stores the result in shared memory, and all threads load
it". MLIR merges the copy before the loop with the copy at its end, so thread 0 and the others enter the
loop at different blocks. The GPU runs one group while the other is switched off. The kernel hangs, or a
lock stops excluding. A reduction or a masked load in the atomic's place does the same. `check --graph`
draws the loop.

The plugin fixes it. Without the plugin, do not end the loop's body with the operation that precedes the
loop: `while tl.atomic_add(counter, 0) < n` has only one copy.

In assembly the loop is known by LLVM's `irr.guard` comment, so keep the comments.
""",
)
DETECTOR = Detector(RULE, ("amd", "metax"), _in_ir, _in_assembly)

"""The rules on one function's loops and branches."""

import functools
from collections.abc import Iterator

from .._analysis import Block, Effect, Function, Kind, Loop
from . import faults
from .finding import ACQUIRE_POLL, DIVERGENT_BARRIER, Fault, Trace, users_places
from .graph import Edge, of_function, reverse
from .llvm_ir import Module
from .ttir import Source


class ControlFlow:
    def __init__(self, module: Module, function: Function, source: Source | None, vendor: str) -> None:
        self._module = module
        self._function = function
        self._source = source
        self._vendor = vendor
        #: The blocks of reported irreducible loops. What else is wrong in them has the same cause.
        self._explained: set[int] = set()

    @functools.cached_property
    def _blocks(self) -> list[Block]:
        return self._function.blocks

    @functools.cached_property
    def _effects(self) -> list[Effect]:
        return self._function.effects

    def faults(self) -> Iterator[Fault]:
        loops = self._function.loops
        for loop in loops:
            if len(loop.entries) > 1 and not self._explained.issuperset(loop.entries):
                yield from self._irreducible(loop)
        for loop in loops:
            if self._vendor == "ppu":
                yield from self._acquire_polls(loop)
            if not loop.makes_progress and not self._explained.issuperset(loop.entries):
                yield from self._wait(loop)
        for each in self._function.divergent_barriers:
            if each.branch not in self._explained:
                yield self._divergent_barrier(each.branch, self._effects[each.barrier])

    def _trace(self, *choices: int) -> Trace:
        return self._module.trace(next(filter(None, choices), self._function.trace))

    def _drawn(self, fault: Fault, blocks: list[int], marked: list[Edge] | None = None) -> Fault:
        return fault._replace(draw=lambda: of_function(self._module, self._function, blocks, marked or []))

    def _effects_in(self, loop: Loop) -> list[Effect]:
        blocks = set(loop.blocks)
        return [effect for effect in self._effects if effect.block in blocks]

    def _splitting_edges(self, loop: Loop) -> list[Edge]:
        """The edges by which a branch on the thread id sends lanes to different entries of `loop`."""
        successors = [block.successors for block in self._blocks]
        predecessors = reverse(successors)
        entries = loop.entries
        leads_to: list[set[int]] = [set() for _ in successors]
        for entry in entries:
            work = [entry]
            while work:
                block = work.pop()
                if entry not in leads_to[block]:
                    leads_to[block].add(entry)
                    work += [each for each in predecessors[block] if each not in entries]
        return [
            (block, target)
            for block, targets in enumerate(successors)
            if self._blocks[block].is_divergent
            and len({frozenset(leads_to[target]) for target in targets if leads_to[target]}) > 1
            for target in targets
        ]

    def _splitting_exits(self, outer: Loop) -> list[Edge]:
        """The same fault seen from inside: some lanes leave an inner loop while the rest go round."""
        edges = []
        for blocks in (set(loop.blocks) for loop in self._function.loops):
            if blocks < set(outer.blocks):
                for block in blocks:
                    targets = self._blocks[block].successors
                    if self._blocks[block].is_divergent and not blocks.issuperset(targets):
                        edges += [(block, target) for target in targets]
        return edges

    def _irreducible(self, loop: Loop) -> Iterator[Fault]:
        effects = self._effects_in(loop)
        kinds = {effect.kind for effect in effects}
        callees = [self._module.functions[effect.callee] for effect in effects if effect.kind is Kind.CALL]
        if any(callee.has_barrier for callee in callees):
            kinds.add(Kind.BARRIER)
        shared = faults.what_lanes_share(kinds)
        # If every lane takes the same way in, the loop is only untidy.
        if shared and (edges := self._splitting_edges(loop)):
            self._explained.update(loop.blocks, (block for block, _ in edges))
            edges += self._splitting_exits(loop)
            trace = self._trace(loop.trace, *(effect.trace for effect in effects))
            yield self._drawn(faults.irreducible_loop(trace, shared), loop.blocks, edges)

    def _divergent_barrier(self, branch: int, barrier: Effect) -> Fault:
        block = self._blocks[branch]
        places = users_places(self._module.trace(block.trace))
        where = f" on line {places[0][1]}" if places else ""
        fault = Fault(
            DIVERGENT_BARRIER,
            self._trace(barrier.trace, block.trace),
            f"A branch on the thread id{where} lets only some lanes of a wave reach this barrier. "
            "The workgroup can hang, or pass the barrier too early.",
            "move the barrier, or the operation that needs it, out from under the branch",
            by_compiler=self._leaves_hand_over_loop(branch),
        )
        return self._drawn(fault, [branch, barrier.block], [(branch, each) for each in block.successors])

    def _leaves_hand_over_loop(self, branch: int) -> bool:
        """The shape of a merged loop whose second entry LLVM has folded away."""
        return any(
            branch in loop.blocks
            and not set(self._blocks[branch].successors).issubset(loop.blocks)
            and any(effect.kind is Kind.SHARED_LOAD for effect in self._effects_in(loop))
            for loop in self._function.loops
        )

    def _acquire_polls(self, loop: Loop) -> Iterator[Fault]:
        for read in loop.steering:
            if read.kind is Kind.LOAD and read.acquires:
                fault = Fault(
                    ACQUIRE_POLL,
                    self._trace(read.trace, loop.trace),
                    "This poll was compiled to an acquire load, which on PPU may never see another "
                    "program's update. The loop can hang.",
                    'poll with `sem="acq_rel"`',
                )
                yield self._drawn(fault, loop.blocks)

    def _wait(self, loop: Loop) -> Iterator[Fault]:
        reads = loop.steering
        on_plain_loads = bool(reads) and not any(read.is_fresh for read in reads)
        if not (on_plain_loads or loop.is_endless):
            return
        trace = self._trace(loop.trace)
        written = self._source.loop_at(self._module.trace(loop.trace)) if self._source else None
        if loop.is_endless:
            yield self._drawn(faults.endless_loop(trace, written, on_plain_loads), loop.blocks)
        if on_plain_loads and not self._writes_what_it_reads(loop, reads):
            for fault in faults.plain_load_wait(trace, written, self._vendor):
                yield self._drawn(fault, loop.blocks)

    def _writes_what_it_reads(self, loop: Loop, reads: list[Effect]) -> bool:
        """Such a loop iterates on its own data, and waits for nobody."""
        changed = {each.base for each in self._effects_in(loop) if each.kind in (Kind.STORE, Kind.ATOMIC)}
        read = {each.base for each in reads}
        return bool(changed) and bool(changed & read or -1 in changed | read)

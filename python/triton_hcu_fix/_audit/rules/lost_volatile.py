"""Compares the loads of compiled code with those that the TTIR asks for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from ..._analysis import Kind
from ..finding import Rule
from ..places import Place, Trace
from ..readers.ttir import Load, Loop, Source
from .detector import AssemblyKernel, Detector, Doubt, Fault, IRKernel


class _Read(NamedTuple):
    """A read of global memory, in the source or in compiled code."""

    trace: Trace
    is_fresh: bool


class _Reads:
    """Which kinds of read stand at each place."""

    def __init__(self, reads: Iterable[_Read]) -> None:
        #: By place, then by the depth of calls, then by the calls.
        self._kinds: defaultdict[Place, dict[int, dict[tuple[Place, ...], set[bool]]]] = defaultdict(dict)
        self._by_depth: defaultdict[tuple[Place, int], set[bool]] = defaultdict(set)
        self.unplaced: set[bool] = set()
        for trace, is_fresh in reads:
            if trace:
                calls = self._kinds[trace[0][1:]].setdefault(len(trace), {})
                calls.setdefault(tuple(place[1:] for place in trace), set()).add(is_fresh)
                self._by_depth[trace[0][1:], len(trace)].add(is_fresh)
            else:
                self.unplaced.add(is_fresh)

    def at(self, trace: Trace) -> set[bool]:
        """Compares calls only where both sides have as many: some compilers keep fewer."""
        kinds: set[bool] = set()
        for depth, calls in self._kinds[trace[0][1:]].items() if trace else ():
            if depth == len(trace):
                kinds |= calls.get(tuple(place[1:] for place in trace), set())
            else:
                kinds |= self._by_depth[trace[0][1:], depth]
        return kinds


class _Comparison:
    def __init__(self, source: Source, reads: list[_Read], branches: Iterable[Trace], repaired: bool) -> None:
        """`branches` gives the places of the compiled code's branches, to tell which loops are alive."""
        self._source = source
        self._reads = reads
        self._branches = branches
        self._repaired = repaired
        self._wanted = [load for load in source.loads if load.is_volatile]
        self._fresh = sum(read.is_fresh for read in reads)
        self._compiled = _Reads(reads)

    @cached_property
    def _written(self) -> _Reads:
        return _Reads(_Read(load.trace, load.is_volatile) for load in self._source.loads)

    @cached_property
    def _live(self) -> set[Place]:
        return {trace[0][1:] for trace in self._branches if trace}

    @cached_property
    def _innermost_loops(self) -> dict[Load, Loop]:
        return {load: loop for loop in reversed(self._source.loops) for load in loop.loads}

    @cached_property
    def _kept_addresses(self) -> set[str]:
        return {load.operands for load in self._wanted if True in self._compiled.at(load.trace)}

    def _is_alive(self, load: Load) -> bool:
        """A load that is gone was deleted as unused, unless it stood in dead code."""
        loop = self._innermost_loops.get(load)
        if self._repaired and loop and (load.is_masked or not loop.holds_directly(load)):
            return False  # LLVM may have proved that its mask is off, or that its branch is never taken.
        # A wait goes with its load, if the compiler is one that keeps no volatile at all.
        keeps_none = not (self._fresh or self._repaired)
        return load.always_runs or bool(loop and (loop.places & self._live or keeps_none))

    def _is_lost(self, load: Load) -> bool:
        if kinds := self._compiled.at(load.trace):
            # One line can make both kinds, as in `volatile=(i == 0)` under `tl.static_range`.
            return False in kinds and (True not in kinds or False not in self._written.at(load.trace))
        # No load has this line. LLVM drops the line of a load that it hoists, which it does to no volatile
        # one, and of two that it merges, which leaves them volatile. MLIR keeps one line of the two.
        if self._compiled.unplaced:
            return True not in self._compiled.unplaced and (not self._repaired or self._is_alive(load))
        return load.operands not in self._kept_addresses and self._is_alive(load)

    @cached_property
    def _has_lines(self) -> bool:
        compiled = any(read.trace for read in self._reads) or bool(self._live)
        return compiled and any(load.trace for load in self._wanted)

    def _lost(self) -> list[Load]:
        if self._has_lines:
            return [load for load in self._wanted if self._is_lost(load)]
        # With no lines to go by, only a count can tell. Each address needs an instruction of its own.
        addresses = list({load.operands: load for load in self._wanted}.values())
        has_plain = len(self._reads) > self._fresh and not self._repaired
        return [load for load in addresses[self._fresh :] if has_plain or self._is_alive(load)]

    def faults(self) -> Iterator[Fault | Doubt]:
        lost = self._lost()
        if not (lost or self._has_lines) and len(self._wanted) > 1 and len(self._reads) > self._fresh:
            yield Doubt("no source lines, so one lost volatile among several may go unseen", is_fatal=False)
        for load in lost:
            yield Fault(
                load.trace,
                "This volatile load was compiled as a plain one. It may be read once, early, from a stale "
                "cache or not at all, so a wait on it can hang or be skipped.",
                "read the value with `tl.atomic_add(pointer, 0)`, outside any pipelined loop",
            )


def _in_ir(kernel: IRKernel) -> Iterator[Fault | Doubt]:
    if not kernel.source or not kernel.source.has_volatile:
        return
    functions, trace = kernel.module.functions, kernel.module.trace
    loads = [each for function in functions for each in function.global_effects if each.kind is Kind.LOAD]
    reads = [_Read(trace(each.trace), each.is_fresh) for each in loads]
    branches = (trace(block.trace) for function in functions for block in function.blocks)
    yield from _Comparison(kernel.source, reads, branches, kernel.repaired).faults()


def _in_assembly(kernel: AssemblyKernel) -> Iterator[Fault | Doubt]:
    if not kernel.source or not kernel.source.has_volatile:
        return
    instructions = kernel.program.instructions
    loads = [each for each in instructions if each.kind is Kind.LOAD]
    fresh = [_Read(each.trace, True) for each in loads if each.bypasses_cache]
    # An instruction with no line inherits the last one's, so a plain load proves less here than in IR.
    covered = {(), *(read.trace for read in fresh)}
    plain = [_Read(each.trace, False) for each in loads if each.trace not in covered]
    branches = (each.trace for each in instructions)
    yield from _Comparison(kernel.source, fresh + plain, branches, kernel.repaired).faults()


RULE = Rule(
    "lost-volatile",
    "error",
    "A volatile load was compiled as a plain one",
    """
```python
while tl.load(flag, volatile=True) == 0:  # reported on HCU and AMD
    pass
```

AMD's and HCU's compilers drop the volatile flag, and the pipeliner drops it on NVIDIA too. The load may
then be read once, early or from a stale cache, so a wait on it hangs. If its loop does nothing else, the
loop may be deleted, and the kernel does not wait at all.

The plugin fixes it on HCU, MetaX and AMD, and makes the poll an acquire. Elsewhere, keep the load out of
pipelined loops, or read with `tl.atomic_add(pointer, 0)`.

The rule needs the `.ttir` file beside the kernel, and matches loads by source line. Where there are no
lines, as on MetaX, it can only count them, and says so.
""",
)
DETECTOR = Detector(RULE, ("amd", "metax"), _in_ir, _in_assembly)

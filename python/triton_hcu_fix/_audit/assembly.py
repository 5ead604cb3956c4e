"""The rules that AMD assembly can answer by itself: it keeps no types, orders or thread ids."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile
from typing import NamedTuple

from .._analysis import Kind
from . import faults, graph
from .escapes import unescape
from .finding import Fault, Finding, Trace, UnreadableIR, in_triton, to_findings
from .ttir import Source
from .volatile import Read, lost_volatiles

#: LLVM gives an irreducible loop one entry before it emits code, and names the new block so.
GUARD = "irr.guard"

_MAX_SEARCH = 64
_TESTS = re.compile(r"_cmp|s_cbranch")
_LABEL = re.compile(r"([\w.$]+):|; %bb\.\d+:")
_FILE = re.compile(r'\.file\s+(\d+)\s+"(.*?)"(?:\s+"(.*?)")?')
_LOC = re.compile(r"\.loc\s+(\d+)\s+(\d{1,9})\s+(\d{1,9})")
_KERNEL = re.compile(r"^[ \t]*\.amdhsa_kernel\s+(\S+)", re.MULTILINE)
_KINDS = {
    Kind.BARRIER: r"s_barrier|; wave barrier",
    Kind.LANE_EXCHANGE: r"\w+_dpp|v_readlane|v_permlane|ds_b?permute|ds_swizzle",
    Kind.SHARED_LOAD: r"ds_(?:read|load)",
    Kind.SHARED_STORE: r"ds_",
    Kind.LOAD: r"(?:global|buffer|flat|s)_load",
    Kind.STORE: r"(?:global|buffer|flat)_store",
    Kind.ATOMIC: r"(?:global|buffer|flat)_atomic",
    Kind.CALL: r"s_swappc",
}
_KIND = re.compile("|".join(f"(?P<{kind.name}>{pattern})" for kind, pattern in _KINDS.items()))
_BYPASSES_CACHE = re.compile(r"\b(?:glc|sc1|scope:SCOPE_(?:SYS|DEV))\b")
_REGISTER = re.compile(r"\b(?:([sva])(\d{1,3})\b|([sva])\[(\d{1,3}):(\d{1,3})\]|(vcc|exec|m0))")
_WRITES_NOTHING = re.compile(r"s_(?:cmp|bitcmp|cbranch|branch|nop|waitcnt|sleep|delay|barrier)|\w+_store|;")
_READS_DESTINATION = re.compile(r"mac|addk|mulk|dot\dc|bitset|cmov|swap|movrel|saveexec|writelane|sdwa")
_READS_OUTSIDE = re.compile(r"_load|_atomic|ds_|time|getreg|sendmsg|swappc|s_trap")
_LOOKS_AT_LANES = re.compile(r"readfirstlane|readlane|bcnt|ff1|_dpp")
_GATHERS_LANES = re.compile(r"s_(?:or|andn2|and_not1)_b(?:32|64)")


class Instruction(NamedTuple):
    opcode: str
    operands: str
    trace: Trace

    @property
    def kind(self) -> Kind | None:
        found = _KIND.match(self.opcode)
        return Kind[str(found.lastgroup)] if found else None


@dataclass
class Block:
    label: str = ""
    is_guard: bool = False
    instructions: list[Instruction] = field(default_factory=list)
    successors: list[int] = field(default_factory=list)


def _path(directive: re.Match[str]) -> str:
    parts = [part for part in directive.groups()[1:] if part]
    path = parts[-1] if parts and parts[-1].startswith("/") else "/".join(parts)
    return unescape(path, 8)


def _read_blocks(text: str) -> list[Block]:
    blocks = [Block()]
    files: dict[str, str] = {}
    trace: Trace = ()
    for raw in text.partition(".amdgpu_metadata")[0].split("\n"):
        line = raw.strip()
        if label := _LABEL.match(line):
            if not line.startswith((".Ltmp", ".Lfunc")):
                blocks.append(Block(label[1] or "", GUARD in line))
        elif loc := _LOC.match(line):
            trace = ((files.get(loc[1], ""), int(loc[2]), int(loc[3])),) if int(loc[2]) else ()
        elif file := _FILE.match(line):
            files[file[1]] = _path(file)
        elif line == "; wave barrier":
            blocks[-1].instructions.append(Instruction(line, "", trace))
        elif line[:1].isalpha():
            opcode, *operands = line.partition(";")[0].split(None, 1)
            blocks[-1].instructions.append(Instruction(opcode, "".join(operands).strip(), trace))
    return blocks


def _link(blocks: list[Block]) -> None:
    labels = {block.label: index for index, block in enumerate(blocks)}
    for index, block in enumerate(blocks):
        for each in block.instructions:
            if each.opcode.startswith(("s_branch", "s_cbranch")) and each.operands.startswith(".L"):
                if each.operands not in labels:
                    raise UnreadableIR(f"it branches to {each.operands}, which it does not define")
                block.successors.append(labels[each.operands])
        last = block.instructions[-1].opcode if block.instructions else ""
        if not last.startswith(("s_branch", "s_endpgm", "s_setpc")) and index + 1 < len(blocks):
            block.successors.append(index + 1)


def _registers(operands: str) -> set[str]:
    names = set()
    for file, number, range_file, first, last, special in _REGISTER.findall(operands):
        numbers = range(int(first), int(last) + 1) if range_file else ()
        names |= {f"{range_file}{each}" for each in numbers} or {special or file + number}
    return names


def _repeats_itself(instructions: list[Instruction]) -> bool:
    """Whether every trip through these computes the same: none reads what an earlier trip wrote."""
    opcodes = " ".join(each.opcode for each in instructions)
    # As lanes leave a loop, what the rest learn about each other changes.
    if _GATHERS_LANES.search(opcodes) and _LOOKS_AT_LANES.search(opcodes):
        return False
    inherited: set[str] = set()
    written: set[str] = set()
    for opcode, operands, _ in instructions:
        if _READS_OUTSIDE.search(opcode):
            return False
        first, _, rest = operands.partition(",")
        writes, reads = _registers(first), _registers(rest)
        if _WRITES_NOTHING.match(opcode):
            writes, reads = set(), writes | reads
        elif _READS_DESTINATION.search(opcode):
            reads |= writes
        elif writes <= reads and (_GATHERS_LANES.match(opcode) or opcode.startswith("s_mov")):
            # Adding the same lanes to a mask again changes nothing.
            writes, reads = set(), reads - writes
        inherited |= reads - written
        written |= writes
    return not inherited & written


def _loop_line(instructions: list[Instruction]) -> Trace:
    """The `while` is where the value that was handed over is compared."""
    own = [each for each in instructions if each.trace and not in_triton(each.trace[0][0])]
    tests = [each for each in own if "_cmp" in each.opcode]
    atomics = {each.trace for each in own if each.kind is not None}
    return next(
        (each.trace for each in [*tests, *own] if each.trace not in atomics), own[0].trace if own else ()
    )


class _Program:
    def __init__(self, text: str, source: Source | None) -> None:
        self._blocks = _read_blocks(text)
        _link(self._blocks)
        self._source = source

    def _drawn(self, fault: Fault, loop: set[int], marked: list[graph.Edge]) -> Fault:
        def draw() -> graph.Graph:
            nodes = [
                graph.Node(
                    block.successors,
                    [graph.word(each.kind) for each in block.instructions if each.kind is not None],
                    block.instructions[-1].trace if block.instructions else (),
                )
                for block in self._blocks
            ]
            return graph.Graph(nodes, loop, marked)

        return fault._replace(draw=draw)

    def irreducible_loops(self) -> Iterator[Fault]:
        successors = [block.successors for block in self._blocks]
        predecessors = graph.reverse(successors)
        seen: set[int] = set()
        for guard in (index for index, block in enumerate(self._blocks) if block.is_guard):
            loop = graph.reach(successors[guard], successors) & graph.reach([guard], predecessors)
            if loop <= seen:
                continue
            seen |= loop
            instructions = [each for index in sorted(loop) for each in self._blocks[index].instructions]
            shared = faults.what_lanes_share({each.kind for each in instructions if each.kind is not None})
            # Lanes leave the loop one by one only if a branch in it depends on the thread.
            exits = [
                (index, target)
                for index in sorted(loop)
                for each in self._blocks[index].instructions
                if _GATHERS_LANES.match(each.opcode)
                and each.operands.startswith("exec")
                and "_or_" not in each.opcode
                for target in successors[index]
            ]
            if shared and exits:
                yield self._drawn(faults.irreducible_loop(_loop_line(instructions), shared), loop, exits)

    def _test_of(self, loop: int) -> Trace:
        """The line of a one-block loop, whose test may have been hoisted with its load."""
        predecessors = graph.reverse([block.successors for block in self._blocks])
        nearest = [loop]
        for index in nearest:
            if len(nearest) < _MAX_SEARCH:
                nearest += [each for each in predecessors[index] if each not in nearest]
        tests = []
        for index in nearest:
            instructions = self._blocks[index].instructions
            if index != loop:
                instructions = list(dropwhile(lambda each: each.kind is not Kind.LOAD, instructions))
            tests += [each.trace for each in instructions[::-1] if _TESTS.search(each.opcode) and each.trace]
        whiles = {place for each in self._source.loops for place in each.places} if self._source else set()
        return next((trace for trace in tests if trace[0][1:] in whiles), tests[0] if tests else ())

    def endless_loops(self) -> Iterator[Fault]:
        for index, block in enumerate(self._blocks):
            if index in block.successors and _repeats_itself(block.instructions):
                trace = self._test_of(index)
                loop = self._source.loop_at(trace) if self._source else None
                yield self._drawn(faults.endless_loop(trace, loop, True), {index}, [])

    def lost_volatiles(self, repaired: bool) -> Iterator[Fault]:
        if not self._source or not self._source.has_volatile:
            return
        instructions = [each for block in self._blocks for each in block.instructions]
        loads = [each for each in instructions if each.kind is Kind.LOAD]
        fresh = [Read(each.trace, True) for each in loads if _BYPASSES_CACHE.search(each.operands)]
        # An instruction with no line inherits the last one's, so a plain load proves less here than in IR.
        covered = {(), *(read.trace for read in fresh)}
        plain = [Read(each.trace, False) for each in loads if each.trace not in covered]
        yield from lost_volatiles(
            self._source, fresh + plain, lambda: [each.trace for each in instructions], repaired
        )


def kernel_name(text: str) -> str:
    """Raises UnreadableIR unless the text is whole."""
    name = _KERNEL.search(text)
    if not name or ".end_amdgpu_metadata" not in text:
        raise UnreadableIR("it is cut short (the kernel's descriptor or metadata is missing)")
    return name[1]


def audit(text: str, ttir: str | None, artifact: str, repaired: bool) -> list[Finding]:
    kernel = kernel_name(text)
    program = _Program(text, Source(ttir) if ttir else None)
    found = [*program.irreducible_loops(), *program.endless_loops(), *program.lost_volatiles(repaired)]
    return to_findings(found, kernel, artifact, "amd", repaired)

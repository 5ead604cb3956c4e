"""AMD assembly as blocks of instructions. It keeps no types, orders or thread ids."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ..._analysis import Kind
from ..finding import UnreadableIR
from ..graph import Edge, Graph, Node, reverse
from ..places import Trace
from .effects import word
from .escapes import unescape

#: LLVM gives an irreducible loop one entry before it emits code, and names the new block so.
GUARD = "irr.guard"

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
_RETURNS = re.compile(r"\b(?:glc|sc0|th:TH_ATOMIC_RETURN)\b")
_ENABLED = re.compile(r"\.amdhsa_user_sgpr_(\w+) 1\b")
#: What a launch puts in the first scalar registers if the kernel asks for it, and how many each takes.
_LAUNCH_POINTERS = {"private_segment_buffer": 4, "dispatch_ptr": 2, "queue_ptr": 2, "kernarg_segment_ptr": 2}
_GATHERS_LANES = re.compile(r"s_(?:or|andn2|and_not1)_b(?:32|64)")


class Instruction(NamedTuple):
    opcode: str
    operands: str
    trace: Trace

    @property
    def kind(self) -> Kind | None:
        found = _KIND.match(self.opcode)
        return Kind[str(found.lastgroup)] if found else None

    @property
    def bypasses_cache(self) -> bool:
        return bool(_BYPASSES_CACHE.search(self.operands))

    @property
    def returns_old_value(self) -> bool:
        return self.kind is Kind.ATOMIC and bool(_RETURNS.search(self.operands))

    def writes_and_reads(self) -> tuple[set[str], set[str]]:
        """The registers of its first operand, and of the rest."""
        first, _, rest = (
            ("", "", self.operands) if _WRITES_NOTHING.match(self.opcode) else self.operands.partition(",")
        )
        return registers(first), registers(rest)

    @property
    def gathers_lanes(self) -> bool:
        """It adds lanes to a mask, or takes them out."""
        return bool(_GATHERS_LANES.match(self.opcode))


@dataclass
class Block:
    label: str = ""
    is_guard: bool = False
    expands_atomic: bool = False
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
                blocks.append(Block(label[1] or "", GUARD in line, "atomicrmw.start" in line))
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


def registers(operands: str) -> set[str]:
    names = set()
    for file, number, range_file, first, last, special in _REGISTER.findall(operands):
        numbers = range(int(first), int(last) + 1) if range_file else ()
        names |= {f"{range_file}{each}" for each in numbers} or {special or file + number}
    return names


class Program:
    def __init__(self, text: str) -> None:
        """Raises UnreadableIR unless the text is whole."""
        name = _KERNEL.search(text)
        if not name or ".end_amdgpu_metadata" not in text:
            raise UnreadableIR("it is cut short (the kernel's descriptor or metadata is missing)")
        self.name = name[1]
        self.blocks = _read_blocks(text)
        _link(self.blocks)
        self.entry = next((index for index, block in enumerate(self.blocks) if block.label == self.name), 0)
        count = sum(_LAUNCH_POINTERS.get(each, 0) for each in set(_ENABLED.findall(text, name.end())))
        #: The registers that point to the arguments and the like, when the kernel starts.
        self.launch_pointers = {f"s{index}" for index in range(count)}
        self.successors = [block.successors for block in self.blocks]

    @cached_property
    def predecessors(self) -> list[list[int]]:
        return reverse(self.successors)

    @cached_property
    def instructions(self) -> list[Instruction]:
        return [each for block in self.blocks for each in block.instructions]

    def graph(self, focus: Collection[int], divergent: Collection[Edge] = ()) -> Graph:
        nodes = [
            Node(
                block.successors,
                [word(each.kind) for each in block.instructions if each.kind is not None],
                block.instructions[-1].trace if block.instructions else (),
            )
            for block in self.blocks
        ]
        return Graph(nodes, focus, divergent)

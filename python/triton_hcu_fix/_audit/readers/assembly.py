"""AMD assembly, from the executor's reader. It keeps no types, orders or thread ids."""

import re
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ..._analysis import Kind
from ..._support import machine_code
from ..finding import UnreadableIR
from ..graph import Edge, Graph, Node, reverse
from ..places import Trace
from .effects import word

if TYPE_CHECKING:
    from ... import _executor

#: LLVM gives an irreducible loop one entry before it emits code, and names the new block so.
JOINED_ENTRIES = "irr.guard"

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
_REGISTER = re.compile(r"\b(?:([sva])(\d{1,3})\b|([sva])\[(\d{1,3}):(\d{1,3})\]|(vcc|exec|m0))")
_WRITES_NOTHING = re.compile(r"s_(?:cmp|bitcmp|cbranch|branch|nop|waitcnt|sleep|delay|barrier)|\w+_store|;")
#: What a launch puts in the first scalar registers if the kernel asks for it, and how many each takes.
_LAUNCH_POINTERS = {"private_segment_buffer": 4, "dispatch_ptr": 2, "queue_ptr": 2, "kernarg_segment_ptr": 2}
_GATHERS_LANES = re.compile(r"s_(?:or|andn2|and_not1)_b(?:32|64)")


class Instruction(NamedTuple):
    opcode: str
    operands: str
    trace: Trace

    @property
    def text(self) -> str:
        return f"{self.opcode} {self.operands}"

    @property
    def kind(self) -> Kind | None:
        found = _KIND.match(self.opcode)
        return Kind[str(found.lastgroup)] if found else None

    @property
    def bypasses_cache(self) -> bool:
        return machine_code.bypasses_cache(self.operands)

    @property
    def returns_old_value(self) -> bool:
        return self.kind is Kind.ATOMIC and machine_code.returns_old_value(self.operands)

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


class Block(NamedTuple):
    joins_entries: bool
    #: It is the loop of CASs that LLVM makes of an atomic that the chip lacks.
    expands_atomic: bool
    instructions: list[Instruction]
    successors: list[int]


def _block(block: "_executor.Block") -> Block:
    instructions = [Instruction(opcode, operands, trace) for opcode, operands, _, trace in block.instructions]
    return Block(
        JOINED_ENTRIES in block.comment, "atomicrmw.start" in block.comment, instructions, block.successors
    )


def _listing(text: str) -> "_executor.Listing":
    # Not at the top: most compiles read no assembly, and should not load the executor.
    from ... import _executor

    if ".end_amdgpu_metadata" in text:
        try:
            listing = _executor.Listing(text)
        except _executor.AssemblyError as error:
            raise UnreadableIR(f"its assembly is malformed ({error})") from None
        if listing.kernels and listing.has_metadata:
            return listing
    raise UnreadableIR("it is cut short (the kernel's descriptor or metadata is missing)")


def registers(operands: str) -> set[str]:
    names = set()
    for file, number, range_file, first, last, special in _REGISTER.findall(operands):
        numbers = range(int(first), int(last) + 1) if range_file else ()
        names |= {f"{range_file}{each}" for each in numbers} or {special or file + number}
    return names


class Program:
    def __init__(self, text: str) -> None:
        """Raises UnreadableIR unless the text is whole."""
        listing = _listing(text)
        blocks, descriptor = listing.blocks, listing.descriptor
        self.name = listing.kernels[0]
        self.blocks = [*map(_block, blocks)]
        self.entry = next((index for index, block in enumerate(blocks) if block.label == self.name), 0)
        count = sum(size for name, size in _LAUNCH_POINTERS.items() if descriptor.get(f"user_sgpr_{name}"))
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

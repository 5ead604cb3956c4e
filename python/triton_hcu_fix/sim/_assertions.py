"""Recognises a failed `tl.device_assert`.

It sends its message to the host and then traps. The executor has no host and stops at the sending,
just as it does for `tl.device_print`. Only the trap ahead tells the two apart.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from .._executor import Instruction
from ._source import edges

_MESSAGE = re.compile(r"""^(\w+):\s+\.asci[iz]\s+"device assertion failed: '(.*)', in """, re.MULTILINE)
_SYMBOL = re.compile(r"(\w+)@rel32")
_JUMPS = ("s_branch", "s_cbranch", "s_endpgm", "s_setpc", "s_trap")


@dataclass(frozen=True)
class Assertion:
    #: The pc of its `s_trap`, which has the assertion's source line.
    trap: int
    #: Empty if LLVM has folded the text into the code.
    message: str


def failed(
    assembly: str, instructions: Sequence[Instruction], executions: Sequence[int], stopped: int
) -> list[Assertion]:
    """The assertions that waves were reporting when one of them, at pc `stopped`, called the host."""
    successors: dict[int, list[int]] = {}
    for source, target in edges(assembly, instructions):
        successors.setdefault(source, []).append(target)
    messages = dict(_MESSAGE.findall(assembly))
    calls = (pc for pc, each in enumerate(instructions) if each.opcode == "s_swappc_b64" and executions[pc])
    found = {}
    for start in (stopped, *calls):
        ahead = _way_to_trap(start, instructions, successors)
        traps = [pc for pc in ahead if instructions[pc].opcode == "s_trap"]
        if len(traps) == 1:
            code = (instructions[pc].text for pc in (*_way_in(start, instructions), *ahead))
            texts = {messages[name] for name in _SYMBOL.findall(" ".join(code)) if name in messages}
            found[traps[0]] = Assertion(traps[0], texts.pop() if len(texts) == 1 else "")
    return list(found.values())


def _way_to_trap(
    start: int, instructions: Sequence[Instruction], successors: Mapping[int, Sequence[int]]
) -> set[int]:
    """Every pc from `start` up to a trap. Empty if the wave could end or return without one."""
    seen, pending = {start}, [start]
    while pending:
        pc = pending.pop()
        if instructions[pc].opcode == "s_trap":
            continue
        if pc not in successors:
            return set()
        fresh = set(successors[pc]) - seen
        seen |= fresh
        pending += fresh
    return seen


def _way_in(pc: int, instructions: Sequence[Instruction]) -> Iterator[int]:
    """The straight code before `pc`, where a call's arguments are set."""
    while (pc := pc - 1) >= 0 and not instructions[pc].opcode.startswith(_JUMPS):
        yield pc

"""What Python needs to know of AMD assembly, on gfx9 to gfx12: its cache flags, and where control goes next.

The executor's `Listing` is the only reader of labels and branches.
"""

import re
from itertools import islice
from typing import NamedTuple

_BYPASSES_CACHE = re.compile(r"\b(?:glc|sc1|scope:SCOPE_(?:SYS|DEV))\b")
_RETURNS_OLD_VALUE = re.compile(r"\b(?:glc|sc0|th:TH_ATOMIC_RETURN)\b")
_INVALIDATES = re.compile(r"buffer_(?:wbinvl1|invl2|gl1_inv|inv .*sc1)|global_inv .*SCOPE_(?:DEV|SYS)")
_AWAITS_STORES = re.compile(r"s_waitcnt (?:.*vmcnt\(0\)|0$)|s_wait_storecnt\w* (?:0x)?0$|s_wait_idle")

#: The instructions that write a cache back to memory.
WRITE_BACKS = ("buffer_wbl2", "global_wb")


def bypasses_cache(load: str) -> bool:
    return bool(_BYPASSES_CACHE.search(load))


def returns_old_value(atomic: str) -> bool:
    return bool(_RETURNS_OLD_VALUE.search(atomic))


def may_poll(assembly: str) -> bool:
    """Whether any instruction has the cache flag of a fresh load, or of an atomic with a result."""
    return bypasses_cache(assembly) or returns_old_value(assembly)


def invalidates(instruction: str) -> bool:
    """Only an invalidate that reaches beyond the workgroup counts."""
    return bool(_INVALIDATES.match(instruction))


def awaits_write_backs(instruction: str) -> bool:
    return bool(_AWAITS_STORES.match(instruction))


class Step(NamedTuple):
    instruction: str
    #: The steps that can come next. A call counts as returning at once.
    successors: list[int]


def steps(assembly: str) -> list[Step]:
    """The instructions in the order written, so that a step's index is the executor's `pc`."""
    from .. import _executor

    blocks = _executor.Listing(assembly).blocks
    code = [[f"{op} {rest}".strip() for op, rest, *_ in each.instructions if op[0] != ";"] for each in blocks]
    starts = [0]
    for instructions in code:
        starts.append(starts[-1] + len(instructions))
    found = []
    for start, instructions, block in zip(starts, code, blocks, strict=False):
        # A block's successors are the targets of its branches, in order, and then the block that follows.
        exits = (starts[each] for each in block.successors)
        for pc, instruction in enumerate(instructions, start):
            targets = list(islice(exits, instruction.startswith(("s_branch", "s_cbranch"))))
            targets += exits if pc + 1 == start + len(instructions) else [pc + 1]
            found.append(Step(instruction, [each for each in targets if each < starts[-1]]))
    return found

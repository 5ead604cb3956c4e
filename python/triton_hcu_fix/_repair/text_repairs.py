"""The repairs that edit the text of a late stage, because the fault is made during or after the lowering.

They are recorded like passes.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from .._hosts.target import Target
from .._support.record import Change
from . import bare_barriers, byte_loads, kernel_ids, write_backs
from .passes import Account


class TextRepair(NamedTuple):
    name: str
    #: The stage whose output it edits.
    stage: str
    is_for: Callable[[Target], bool]
    edit: Callable[[str], str]
    #: What it did, for the record.
    sentence: str


TABLE = (
    TextRepair(
        "widen-byte-loads",
        "llir",
        lambda target: target.amdgpu,
        byte_loads.widen,
        "a volatile load of several bytes stays one load, where LLVM would make one for each byte",
    ),
    TextRepair(
        "await-lds",
        "llir",
        lambda target: target.has("bare-barriers"),
        bare_barriers.await_lds,
        "each wave now finishes its accesses to shared memory before a barrier",
    ),
    TextRepair(
        "keep-kernel-id",
        "llir",
        lambda target: target.amdgpu and not target.evidence.upstream,
        kernel_ids.keep,
        "a called function is told which kernel's shared memory to use",
    ),
    TextRepair(
        "await-write-backs",
        "amdgcn",
        lambda target: True,
        write_backs.await_each,
        "a release now waits until its cache write-back is done, so that the flag cannot overtake the data",
    ),
    TextRepair(
        "await-invalidates",
        "amdgcn",
        lambda target: True,
        write_backs.await_invalidates,
        "an acquire now waits until the cache is invalidated, so that other waves cannot read old data",
    ),
)


def run(stage: str, output: Any, target: Target) -> tuple[Any, Account]:
    """The output of one of the host's stages, repaired."""
    changes = []
    for repair in TABLE:
        if repair.stage == stage and isinstance(output, str) and repair.is_for(target):
            before, output = output, repair.edit(output)
            if output != before:
                changes.append(Change(repair.name, None, None, repair.sentence))
    return output, Account(tuple(each.pass_name for each in changes), changes=tuple(changes))

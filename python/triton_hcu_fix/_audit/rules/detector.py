"""What a rule is made of: what it is shown, and what it hands back."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..finding import Rule
from ..graph import Graph
from ..places import Trace
from ..readers.assembly import Program
from ..readers.llvm_ir import Function, Module
from ..readers.ttir import Source


@dataclass
class IRKernel:
    module: Module
    entry: Function
    vendor: str
    repaired: bool
    #: Its TTIR, if that is at hand.
    source: Source | None = None
    #: Its TTIR before any pass, if that is at hand and has a `while`.
    original: Source | None = None

    @cached_property
    def functions(self) -> list[Function]:
        return self.module.reached_from(self.entry)


@dataclass
class AssemblyKernel:
    program: Program
    repaired: bool
    source: Source | None = None
    #: The same kernel in LLVM IR, if that is at hand.
    ir: IRKernel | None = None
    vendor = "amd"


class Fault(NamedTuple):
    """What a rule sees, before it is known which file it is in and who can cure it."""

    trace: Trace
    #: What will go wrong.
    problem: str
    #: What the kernel's author can do, as an imperative clause.
    change: str
    #: Whether the compiler is to blame and not the source. None if only the TTIR could tell.
    by_compiler: bool | None = True
    draw: Callable[[], Graph] | None = None
    #: The source is to blame, but the plugin makes it work.
    is_worked_around: bool = False
    #: The blocks in which whatever else is wrong has the same cause.
    explains: Collection[tuple[Function, int]] = ()
    #: It goes unreported if earlier faults explain all of these blocks.
    lies_in: Collection[tuple[Function, int]] = ()


class Doubt(NamedTuple):
    """A rule cannot tell whether the kernel has its fault. The fields are those of a `Gap`."""

    reason: str
    is_fatal: bool = True


def blocks_of(function: Function, blocks: Iterable[int]) -> set[tuple[Function, int]]:
    return {(function, block) for block in blocks}


class Detector(NamedTuple):
    rule: Rule
    #: The vendors for whom the plugin's default profile repairs it.
    cured_on: tuple[str, ...]
    in_ir: Callable[[IRKernel], Iterable[Fault | Doubt]] | None = None
    in_assembly: Callable[[AssemblyKernel], Iterable[Fault | Doubt]] | None = None

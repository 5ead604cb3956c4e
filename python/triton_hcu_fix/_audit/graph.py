"""Control flow as plain data: blocks go by number, and edges are lists of numbers."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from .places import Trace

Edge = tuple[int, int]


class Node(NamedTuple):
    successors: list[int]
    effects: list[str]
    trace: Trace


class Graph(NamedTuple):
    #: Every block of the function, the entry first.
    nodes: list[Node]
    #: The blocks that the finding is about.
    focus: Collection[int]
    #: The edges of the branches that split a wave.
    divergent: Collection[Edge] = ()


def reverse(successors: Sequence[Sequence[int]]) -> list[list[int]]:
    predecessors: list[list[int]] = [[] for _ in successors]
    for block, targets in enumerate(successors):
        for target in targets:
            predecessors[target].append(block)
    return predecessors


def reach(start: Iterable[int], edges: Sequence[Sequence[int]]) -> set[int]:
    reached, work = set(), list(start)
    while work:
        if (block := work.pop()) not in reached:
            reached.add(block)
            work += edges[block]
    return reached

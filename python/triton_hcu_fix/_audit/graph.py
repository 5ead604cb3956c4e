"""Control flow as plain data: blocks go by number, and edges are lists of numbers."""

from collections.abc import Collection, Container, Iterable, Iterator, Sequence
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


def reach(start: Iterable[int], edges: Sequence[Sequence[int]], avoided: Container[int] = ()) -> set[int]:
    reached, work = set(), list(start)
    while work:
        if (block := work.pop()) not in reached and block not in avoided:
            reached.add(block)
            work += edges[block]
    return reached


def reverse_post_order(roots: Iterable[int], successors: Sequence[Sequence[int]]) -> list[int]:
    order: list[int] = []
    seen: set[int] = set()
    stack = [(-1, list(roots))]
    while stack:
        targets = stack[-1][1]
        if not targets:
            order.append(stack.pop()[0])
        elif (target := targets.pop()) not in seen:
            seen.add(target)
            stack.append((target, list(successors[target])))
    return order[-2::-1]


def components(successors: Sequence[Sequence[int]]) -> Iterator[set[int]]:
    """The largest sets of blocks that all lead to each other, by Kosaraju's algorithm."""
    predecessors = reverse(successors)
    taken: set[int] = set()
    for block in reverse_post_order(range(len(successors)), successors):
        if component := reach([block], predecessors, taken):
            taken |= component
            yield component

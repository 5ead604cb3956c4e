"""Draws the control flow around a finding, as text: a block a row, and arrows in the margin."""

import itertools

from ..graph import Graph, reach, reverse, reverse_post_order
from ..places import users_places

DIVERGENT = "<- divergent: by thread id"
_MAX_BLOCKS = 60


def _choose_blocks(graph: Graph) -> list[int]:
    """The blocks in focus, those between them and their neighbours, in reverse post-order."""
    successors = [node.successors for node in graph.nodes]
    predecessors = reverse(successors)
    order = reverse_post_order([0], successors)

    core = {*graph.focus, *(block for block, _ in graph.divergent)}
    rows = [row for row, block in enumerate(order) if block in core] or [0]
    core |= reach(core, successors) & reach(core, predecessors) & set(order[rows[0] : rows[-1]])
    before = core.union(*(predecessors[block] for block in core))
    after = set().union(*(successors[block] for block in core)) - before
    return [block for part in (before, after) for block in order if block in part]


def _margin(rows: int, jumps: list[tuple[int, int, bool]]) -> list[str]:
    """The arrows of (from row, to row, is divergent). Short ones go nearest the text."""
    lanes: list[set[int]] = []
    placed = []
    for start, end, divergent in sorted(jumps, key=lambda jump: abs(jump[0] - jump[1])):
        span = set(range(min(start, end), max(start, end) + 1))
        lane = next((index for index, taken in enumerate(lanes) if not taken & span), len(lanes))
        lanes[lane : lane + 1] = [span.union(*lanes[lane : lane + 1])]
        placed.append((lane, start, end, divergent))
    width = 2 * len(lanes) + 1
    cells = [[" "] * width for _ in range(rows)]
    for lane, start, end, divergent in sorted(placed, reverse=True):
        column = 2 * (len(lanes) - 1 - lane)
        top, bottom = sorted((start, end))
        vertical, horizontal, upper, lower = "║═╔╚" if divergent else "│─┌└"
        for row in range(top + 1, bottom):
            cells[row][column] = vertical
        for row, corner in ((top, upper), (bottom, lower)):
            cells[row][column:] = [corner, *horizontal * (width - column - 1)]
        cells[end][-1] = ">"
    return ["".join(row) for row in cells]


def draw(graph: Graph) -> list[str]:
    """Each block is a row of what it does, then a row for each jump. Falling through needs none."""
    chosen = _choose_blocks(graph)
    blocks = chosen[:_MAX_BLOCKS]
    names = {block: f"B{index}" for index, block in enumerate(blocks)}
    rows: list[str] = []
    row_of: dict[int, int] = {}
    jumps = []
    for block, following in itertools.zip_longest(blocks, blocks[1:]):
        node = graph.nodes[block]
        row_of[block] = len(rows)
        rows.append(f"{names[block] + ':':4} {', '.join(dict.fromkeys(node.effects))}".rstrip())
        places = users_places(node.trace) if len(node.successors) > 1 else []
        line = f" (line {places[0][1]})" if places else ""
        targets = sorted(set(node.successors), key=lambda target: target == following)
        if following is not None and not targets:
            rows.append("     return")
        elif following is None and not any(target in names for target in targets):
            targets = []
        for index, target in enumerate(targets):
            divergent = (block, target) in graph.divergent
            if target == following and len(targets) == 1:
                continue
            if target in names and target != following:
                jumps.append((len(rows), target, divergent))
            verb = "go to" if len(targets) == 1 else "or to" if index else "either to"
            note = f"  {DIVERGENT}" if divergent and not index else ""
            rows.append(f"     {verb} {names.get(target, '...')}{'' if index else line}{note}")
    margin = _margin(len(rows), [(start, row_of[target], divergent) for start, target, divergent in jumps])
    lines = [f"{arrows} {row}" for arrows, row in zip(margin, rows, strict=True)]
    return lines + [f"({len(chosen) - len(blocks)} more blocks are left out)"] * (len(chosen) > len(blocks))

"""Reads costs out of the assembly that Triton emits for AMD chips."""

import collections
import re
from typing import NamedTuple

import networkx
from triton_hcu_fix._support.machine_code import steps


class Resources(NamedTuple):
    lds: int
    spills: int
    #: Waves that fit a SIMD, as LLVM reckons from registers.
    occupancy: int


def resources(compiled):
    def field(name):
        return int(re.search(rf"{name}: +(\d+)", compiled.asm["amdgcn"])[1])

    spills = field(r"\.vgpr_spill_count") + field(r"\.sgpr_spill_count")
    return Resources(compiled.metadata.shared, spills, field("; Occupancy"))


def _flow(code):
    return networkx.DiGraph((pc, target) for pc, step in enumerate(code) for target in step.successors)


def _cycles(flow):
    parts = networkx.strongly_connected_components(flow)
    return [part for part in parts if len(part) > 1 or flow.has_edge(*[*part] * 2)]


def loops(assembly):
    """The instructions of each outermost loop, in the order written."""
    code = steps(assembly)
    return [[code[pc].instruction for pc in cycle] for cycle in sorted(map(sorted, _cycles(_flow(code))))]


def main_loop(assembly, executions):
    """The `pc`s of the loop whose own instructions, apart from its inner loops', ran most. Empty if none ran.

    `executions` is a launch's.
    """
    flow = _flow(steps(assembly))
    weights, pending = [(0, set())], _cycles(flow)
    while pending:
        loop = pending.pop()
        entries = {pc for pc in loop if not loop.issuperset(flow.predecessors(pc))}
        inner = _cycles(flow.subgraph(loop - (entries or {min(loop)})))
        weights.append((sum(executions[pc] for pc in loop.difference(*inner)), loop))
        pending += inner
    return max(weights, key=lambda weighed: weighed[0])[1]


def looping(assembly):
    """The instructions that lie on a cycle. With one loop in the kernel, these are one trip of it."""
    return [instruction for loop in loops(assembly) for instruction in loop]


def accesses(compiled):
    """How many loads and stores of global memory there are of each width, in bytes."""
    widths = {"byte": 1, "short": 2, "dword": 4, "dwordx2": 8, "dwordx3": 12, "dwordx4": 16}
    pattern = r"^\t(?:global|buffer|flat)_(load|store)_[us]?(byte|short|dword\w*)"
    found = re.findall(pattern, compiled.asm["amdgcn"], re.MULTILINE)
    return collections.Counter((kind, widths[width]) for kind, width in found)

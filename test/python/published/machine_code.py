"""Reads costs out of the assembly that Triton emits for AMD chips."""

import re
from typing import NamedTuple

import networkx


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


def looping(assembly):
    """The instructions that lie on a cycle. With one loop in the kernel, these are one trip of it."""
    instructions, labels = [], {}
    for line in assembly.splitlines():
        line = line.split(";")[0].strip()
        if line.endswith(":"):
            labels[line[:-1]] = len(instructions)
        elif re.match(r"(s|v|ds|buffer|global|flat|scratch)_", line):
            instructions.append(line)
    flow = networkx.DiGraph()
    for index, instruction in enumerate(instructions):
        opcode, *operands = instruction.split()
        if opcode.startswith(("s_branch", "s_cbranch")):
            flow.add_edge(index, labels[operands[0]])
        if opcode not in ("s_branch", "s_endpgm", "s_setpc_b64"):
            flow.add_edge(index, index + 1)
    cycles = [part for part in networkx.strongly_connected_components(flow) if len(part) > 1]
    on_cycle = set(networkx.nodes_with_selfloops(flow)).union(*cycles)
    return [instructions[index] for index in sorted(on_cycle)]

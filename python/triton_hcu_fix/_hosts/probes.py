"""Learns how a host spells and lowers things, by having it lower one small kernel, once in a process.

A guess would not do: a host that is told the wrong shape for its LDS descriptor segfaults.
"""

import contextlib
import re
from collections.abc import Sequence
from string import Template
from typing import Any, NamedTuple

from .._support.errors import RepairError
from . import bridge, features, printing, version
from .adapters import Host
from .pipeline import Pipeline, remember_sources
from .spellings import LDS_TYPES, Spelling
from .target import Target

_MODULE = Template("""
#one = #$dialect.blocked<{sizePerThread = [1], threadsPerWarp = [$lanes],
                         warpsPerCTA = [4], order = [0]}>
module attributes {"$dialect.num-ctas" = 1 : i32, "$dialect.num-warps" = 4 : i32,
                   "$dialect.threads-per-warp" = $lanes : i32, "$dialect.target" = "$chip"} {
  tt.func public @hcu_fix_probe(%cell: !tt.ptr<i32>, %value: i32, %buffer: $buffer) {
    $body
    tt.return
  }
}
""")
#: The argument shows the descriptor. A barrier before the release shows that the host orders atomics, and
#: one after the `xor` that it passes a result to the threads that hold copies. That takes one store to LDS.
_ATOMICS = """
    %unused = tt.atomic_rmw add, release, gpu, %cell, %value : (!tt.ptr<i32>, i32) -> i32
    %cells = tt.splat %cell : !tt.ptr<i32> -> tensor<2x!tt.ptr<i32>, #one>
    %values = tt.splat %value : i32 -> tensor<2xi32, #one>
    %old = tt.atomic_rmw xor, relaxed, gpu, %cells, %values
        : (tensor<2x!tt.ptr<i32>, #one>, tensor<2xi32, #one>) -> tensor<2xi32, #one>
    tt.store %cells, %old : tensor<2x!tt.ptr<i32>, #one>
"""
#: What AMD's lowering and its descendants make of these is known.
_OFF_AMD = """
    %seen = tt.load %cell {isVolatile = true} : !tt.ptr<i32>
    %wide = tt.atomic_rmw and, relaxed, sys, %cell, %seen : (!tt.ptr<i32>, i32) -> i32
"""
#: A host that scans each copy by itself takes the lane's number modulo 8. Nothing else here has cause to.
_SCAN = """
    %cells = tt.splat %cell : !tt.ptr<i32> -> tensor<8x!tt.ptr<i32>, #one>
    %values = tt.splat %value : i32 -> tensor<8xi32, #one>
    %sums = "tt.scan"(%values) <{axis = 0 : i32, reverse = false}> ({
    ^combine(%a: i32, %b: i32):
      %sum = arith.addi %a, %b : i32
      tt.scan.return %sum : i32
    }) : (tensor<8xi32, #one>) -> tensor<8xi32, #one>
    tt.store %cells, %sums : tensor<8x!tt.ptr<i32>, #one>
"""
#: These read LLVM IR, or MLIR's LLVM dialect, where a region inside the function is indented further.
_BODY = re.compile(r"@hcu_fix_probe\((.*?)\n {0,2}\}", re.DOTALL)
_DESCRIPTOR = re.compile(r"(?:\{ ptr addrspace\(3\)|struct<\(ptr<3>)((?:, i32)+)(?: \}|\)>)")
_LDS_STORE = re.compile(r"\bstore .*addrspace\(3\)")
_BARRIER = r"barrier|bar\.sync"
_MODULO_8 = re.compile(r"\band i32 %\w+, 7\b")
_SCOPE = re.compile(r'atomicrmw .*syncscope\("([\w-]+)"\)')
_UNSCOPED_AND = re.compile(r"atomicrmw _?and (?!.*syncscope)|\.and\.")


class Findings(NamedTuple):
    spelling: Spelling
    #: Fields of `Evidence`.
    traits: dict[str, bool]
    device_scope: str = ""
    #: Why the host did not lower the kernel. The rest then takes the safe side.
    failure: Exception | None = None

    def applied_to(self, target: Target) -> Target:
        evidence = target.evidence._replace(**self.traits)
        return target._replace(evidence=evidence, device_scope=target.device_scope or self.device_scope)


_found: dict[tuple[str, bool], Findings] = {}


def examine(host: Host, pipeline: Pipeline, module: Any, dialect: str, has_scan: bool) -> Findings:
    """`module` is TTGIR in that dialect, and lends its context and chip. Raises `RepairError`."""
    key = (host.name, host.target.amdgpu)
    if (found := _found.get(key)) is None:
        body = _ATOMICS if host.target.amdgpu else _ATOMICS + _OFF_AMD
        lds_type, kernel = _parse_kernel(module, dialect, body, LDS_TYPES[dialect])
        spelling = Spelling(bridge.barrier_op(module.context), dialect, lds_type, 0, features.has_unsplat())
        try:
            found = _found[key] = _read(_lower(kernel, host, pipeline), spelling)
        except Exception as error:
            return Findings(spelling, {}, failure=error)  # It may pass, so it is not remembered.
    if has_scan and host.target.amdgpu and "scans_each_copy" not in found.traits:
        with contextlib.suppress(Exception):  # The host is then taken to have the fault.
            _, kernel = _parse_kernel(module, dialect, _SCAN, [found.spelling.lds_type])
            found.traits["scans_each_copy"] = bool(_MODULO_8.search(_lower(kernel, host, pipeline)))
    return found


def _lower(kernel: Any, host: Host, pipeline: Pipeline) -> str:
    """The body of the kernel, as the host's first lowering leaves it."""
    pipeline = pipeline.with_options(num_warps=4, num_ctas=1)
    metadata = {"hash": "", "target": host.gpu_target, **vars(pipeline.options)}
    restore_sources = remember_sources()
    try:
        match = _BODY.search(str(pipeline.stages[pipeline.late[0]](kernel, metadata)))
    finally:
        restore_sources()
    return match[1] if match else ""


def _read(body: str, spelling: Spelling) -> Findings:
    descriptor, scope = _DESCRIPTOR.search(body), _SCOPE.search(body)
    before, *_ = re.split(r"atomicrmw|\batom\.|\bred\.", body)
    _, *after = re.split(r"atomicrmw _?xor|\.xor\.", body, maxsplit=1)
    hand_over, *_ = re.split(_BARRIER, after[0] if after else "")
    traits = {
        "orders_atomics": bool(after and re.search(_BARRIER, before)),
        "passes_results_on": bool(after and re.search(_BARRIER, after[0])),
        "stores_results_once": len(_LDS_STORE.findall(hand_over)) == 1,
        "keeps_system_scope": bool(_UNSCOPED_AND.search(body)),
        "keeps_volatile": "volatile" in body,
        "has_own_barrier_op": spelling.barrier_op != Spelling().barrier_op,
        "has_ttg_dialect": spelling.dialect == Spelling().dialect,
    }
    fields = descriptor[1].count(",") if descriptor else 0
    return Findings(spelling._replace(lds_fields=fields), traits, scope[1] if scope else "")


def _parse_kernel(module: Any, dialect: str, body: str, lds_types: Sequence[str]) -> tuple[str, Any]:
    """The type of a buffer that the host's parser takes, and the kernel with it."""
    for lds_type in lds_types:
        text = _MODULE.substitute(
            dialect=dialect,
            lanes=module.get_int_attr(f"{dialect}.threads-per-warp") or 32,
            chip=bridge.module_string(module, f"{dialect}.target"),
            buffer=Template(lds_type).substitute(contents="1xi32", order="0"),
            body=body,
        )
        with contextlib.suppress(RepairError), printing.muted():
            return lds_type, printing.from_text(text, module.context)
    raise RepairError(
        f"Triton {version.text()} is unlike any that this plugin knows: it spells TTGIR otherwise"
    )

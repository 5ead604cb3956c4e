"""Learns how a host spells and lowers things, by having it lower one small kernel, once in a process.

A guess would not do: a host that is told the wrong shape for its LDS descriptor segfaults.
"""

import contextlib
import os
import re
import threading
from collections.abc import Iterator
from string import Template
from typing import Any, NamedTuple

from .._support.errors import RepairError
from . import bridge, features, version
from .adapters import Host
from .pipeline import Pipeline, remember_sources
from .spellings import LDS_TYPES, Spelling
from .target import Target

#: The argument shows the descriptor. A barrier before the release shows that the host orders atomics, and
#: one after the `xor` that it passes a result to the threads that hold copies. That takes one store to LDS.
_KERNEL = Template("""
#one = #$dialect.blocked<{sizePerThread = [1], threadsPerWarp = [$lanes],
                         warpsPerCTA = [4], order = [0]}>
module attributes {"$dialect.num-ctas" = 1 : i32, "$dialect.num-warps" = 4 : i32,
                   "$dialect.threads-per-warp" = $lanes : i32, "$dialect.target" = "$chip"} {
  tt.func public @hcu_fix_probe(%cell: !tt.ptr<i32>, %value: i32, %buffer: $buffer) {
    %unused = tt.atomic_rmw add, release, gpu, %cell, %value : (!tt.ptr<i32>, i32) -> i32
    %cells = tt.splat %cell : !tt.ptr<i32> -> tensor<2x!tt.ptr<i32>, #one>
    %values = tt.splat %value : i32 -> tensor<2xi32, #one>
    %old = tt.atomic_rmw xor, relaxed, gpu, %cells, %values
        : (tensor<2x!tt.ptr<i32>, #one>, tensor<2xi32, #one>) -> tensor<2xi32, #one>
    tt.store %cells, %old : tensor<2x!tt.ptr<i32>, #one>
    tt.return
  }
}
""")
#: These read LLVM IR, or MLIR's LLVM dialect.
_BODY = re.compile(r"@hcu_fix_probe\((.*?)\n *\}", re.DOTALL)
_DESCRIPTOR = re.compile(r"(?:\{ ptr addrspace\(3\)|struct<\(ptr<3>)((?:, i32)+)(?: \}|\)>)")
_LDS_STORE = re.compile(r"\bstore .*addrspace\(3\)")
_BARRIER = r"barrier|bar\.sync"


class Findings(NamedTuple):
    spelling: Spelling
    orders_atomics: bool = False
    tensor_results_reach_copies: bool = False
    tensor_results_collide: bool = True
    #: Why the host did not lower the kernel. The rest then takes the safe side.
    failure: Exception | None = None

    def applied_to(self, host: Host, target: Target) -> Target:
        # Upstream mended CAS and the buffer exchange before it ordered atomics, and masked pairs by the time
        # that it had a barrier of its own. A vendor may have taken the one without the other.
        own_barrier = self.spelling.barrier_op != Spelling().barrier_op and host.adapter.upstream
        orders = self.orders_atomics and host.adapter.upstream
        reach = self.tensor_results_reach_copies and target.tensor_results_reach_copies
        return target._replace(
            orders_atomics=orders,
            scans_miss_copies=target.amdgpu and self.spelling.dialect != Spelling().dialect,
            pairs_ignore_mask=not own_barrier,
            buffer_swap_fails=not orders,
            cas_runs_in_every_copy=target.cas_runs_in_every_copy and not orders,
            tensor_results_reach_copies=reach,
            tensor_results_collide=target.amdgpu and self.tensor_results_collide,
        )


_found: dict[tuple[str, bool], Findings] = {}
_muting = threading.Lock()


def examine(host: Host, pipeline: Pipeline, module: Any, dialect: str) -> Findings:
    """`module` is TTGIR in that dialect, and lends its context and chip. Raises `RepairError`."""
    key = (host.name, host.target.amdgpu)
    if key in _found:
        return _found[key]
    lds_type, kernel = _parse_kernel(module, dialect)
    spelling = Spelling(bridge.barrier_op(module.context), dialect, lds_type, 0, features.has_unsplat())
    pipeline = pipeline.with_options(num_warps=4, num_ctas=1)
    metadata = {"hash": "", "target": host.gpu_target, **vars(pipeline.options)}
    restore_sources = remember_sources()
    try:
        lowered = str(pipeline.stages[pipeline.late[0]](kernel, metadata))
    except Exception as error:
        return Findings(spelling, failure=error)  # It may pass, so it is not remembered.
    finally:
        restore_sources()
    return _found.setdefault(key, _read(lowered, spelling))


def _read(lowered: str, spelling: Spelling) -> Findings:
    body = match[1] if (match := _BODY.search(lowered)) else ""
    descriptor = _DESCRIPTOR.search(body)
    before, *_ = re.split(r"atomicrmw|\batom\.|\bred\.", body)
    _, *after = re.split(r"atomicrmw _?xor|\.xor\.", body, maxsplit=1)
    hand_over, *_ = re.split(_BARRIER, after[0] if after else "")
    return Findings(
        spelling._replace(lds_fields=descriptor[1].count(",") if descriptor else 0),
        orders_atomics=bool(after and re.search(_BARRIER, before)),
        tensor_results_reach_copies=bool(after and re.search(_BARRIER, after[0])),
        tensor_results_collide=len(_LDS_STORE.findall(hand_over)) != 1,
    )


def _parse_kernel(module: Any, dialect: str) -> tuple[str, Any]:
    """The type of a buffer that the host's parser takes, and the kernel with it."""
    for lds_type in LDS_TYPES[dialect]:
        text = _KERNEL.substitute(
            dialect=dialect,
            lanes=module.get_int_attr(f"{dialect}.threads-per-warp") or 32,
            chip=bridge.module_string(module, f"{dialect}.target"),
            buffer=Template(lds_type).substitute(contents="1xi32", order="0"),
        )
        with contextlib.suppress(RepairError), _muted():
            return lds_type, bridge.from_text(text, module.context)
    raise RepairError(
        f"Triton {version.text()} is unlike any that this plugin knows: it spells TTGIR otherwise"
    )


@contextlib.contextmanager
def _muted() -> Iterator[None]:
    """The host's parser writes its complaints straight to the process's stderr."""
    with _muting, open(os.devnull, "wb") as nowhere:
        stderr = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)

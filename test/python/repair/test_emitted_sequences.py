"""On each family of chips, the repaired assembly has what LLVM's AMDGPUUsage asks for.

The executor runs only gfx90a's and gfx942's instructions, so these tests follow the assembly's control flow.
"""

import re
from typing import NamedTuple

import numpy as np
import pytest
import support
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton_hcu_fix._audit import judge_ir
from triton_hcu_fix._hosts import offline
from triton_hcu_fix._support.machine_code import steps

pytestmark = pytest.mark.one_triton


class Model(NamedTuple):
    """What must stand on every path, in this order."""

    stores_done: str
    #: Between the barrier and the flag, for the scopes "gpu" and "sys".
    release: tuple[list[str], list[str]]
    #: Between a poll and the barrier.
    acquire: tuple[list[str], list[str]]
    volatile: str


VM, LOADS, STORES = r"s_waitcnt .*vmcnt\(0\)", r"s_wait_loadcnt\w* 0x0", r"s_wait_storecnt\w* 0x0"
L1, RDNA = "buffer_wbinvl1", [VM, "buffer_gl1_inv"]
CDNA3 = Model(
    VM,
    (["buffer_wbl2 sc1", VM], ["buffer_wbl2 sc0 sc1", VM]),
    ([VM, "buffer_inv sc1"], [VM, "buffer_inv sc0 sc1"]),
    "sc0 sc1",
)
GFX10 = Model("s_waitcnt_vscnt null, 0x0", ([], []), (RDNA, RDNA), "glc dlc")
GFX12 = Model(
    STORES,
    ([], ["global_wb scope:SCOPE_SYS", STORES]),
    ([LOADS, "global_inv scope:SCOPE_(DEV|SYS)", LOADS], [LOADS, "global_inv scope:SCOPE_SYS", LOADS]),
    "scope:SCOPE_SYS",
)
MODELS = {
    "gfx908": Model(VM, ([], []), ([VM, L1], [VM, L1]), "glc"),
    "gfx90a": Model(VM, ([], ["buffer_wbl2", VM]), ([VM, L1], [VM, "buffer_invl2", L1]), "glc"),
    "gfx942": CDNA3,
    "gfx950": CDNA3,
    "gfx1030": GFX10,
    "gfx1100": GFX10,
    "gfx1201": GFX12,
    "gfx1250": GFX12._replace(release=(["global_wb scope:SCOPE_DEV", STORES], GFX12.release[1])),
}
STORE, LOAD = r"(global|buffer|flat)_store", r"(global|buffer|flat)_load"
ATOMIC, BARRIER = r"(global|buffer|flat)_atomic", "s_barrier"


@triton.jit
def produce(flag, data, out, SCOPE: tl.constexpr):
    lane = tl.arange(0, 256)
    tl.store(data + lane, lane)
    tl.atomic_xchg(flag, 1, sem="release", scope=SCOPE)


@triton.jit
def consume(flag, data, out, SCOPE: tl.constexpr):
    lane = tl.arange(0, 256)
    while tl.atomic_add(flag, 1, sem="acquire", scope=SCOPE) < 7:
        pass
    tl.store(out + lane, tl.load(data + lane))


@triton.jit
def watch(flag, data, out, SCOPE: tl.constexpr):
    while tl.load(flag, volatile=True) == 0:
        pass
    tl.store(out + tl.arange(0, 256), tl.load(data + tl.arange(0, 256)))


@triton.jit
def count_arrival(flag, data, out, SCOPE: tl.constexpr):
    lane = tl.arange(0, 256)
    tl.store(data + lane, lane)
    tl.atomic_add(flag, 1, scope=SCOPE)


@triton.jit
def store_flag(flag, data, out, SCOPE: tl.constexpr):
    lane = tl.arange(0, 256)
    turn = tl.load(out, volatile=True)
    tl.store(data.to(tl.pointer_type(tl.int8)) + lane * 2, lane)
    tl.debug_barrier()
    tl.store(flag.to(tl.pointer_type(tl.int16)), turn)


def build(kernel, arch, scope="sys"):
    arguments = {name: np.zeros(256, np.int32) for name in ("flag", "data", "out")} | {"SCOPE": scope}
    return offline.compile(kernel, arguments, GPUTarget("hip", arch, 64 if arch.startswith("gfx9") else 32))


def holds(compiled, start, wanted, end):
    """Whether `wanted` stands on every path from an instruction `start` to an instruction `end`."""
    code = steps(compiled.asm["amdgcn"])
    starts = [step for step in code if re.match(start, step.instruction)]
    work, seen, ends = [(pc, 0) for step in starts for pc in step.successors], set(), set()
    while work:
        if (state := work.pop()) not in seen:
            seen.add(state)
            (instruction, successors), done = code[state[0]], state[1]
            done += done < len(wanted) and bool(re.match(wanted[done], instruction))
            if re.match(end, instruction):
                ends.add(done)
            else:
                # Where no lane is left, the wave has no part in what follows.
                skips = instruction.startswith("s_cbranch_execz") and done
                work += [(pc, done) for pc in successors if not skips or pc == state[0] + 1]
    return ends == {len(wanted)}


def release_holds(arch, scope, kernel=produce, start=STORE, end=ATOMIC):
    model = MODELS[arch]
    wanted = [model.stores_done, BARRIER, *model.release[scope == "sys"]]
    return holds(build(kernel, arch, scope), start, wanted, end)


def acquire_holds(arch, scope):
    return holds(build(consume, arch, scope), ATOMIC, [*MODELS[arch].acquire[scope == "sys"], BARRIER], LOAD)


@pytest.mark.parametrize("arch", MODELS)
@pytest.mark.parametrize("scope", ["gpu", "sys"])
def test_a_release_and_an_acquire(arch, scope):
    assert release_holds(arch, scope) and acquire_holds(arch, scope)


@pytest.mark.parametrize("arch", MODELS)
def test_a_volatile_poll_reads_memory_and_acquires(arch):
    model, compiled = MODELS[arch], build(watch, arch)
    poll, plain = f"{LOAD}.*{model.volatile}", f"{LOAD}(?!.*{model.volatile})"
    # Where every wave polls and invalidates for itself, no barrier is needed.
    assert holds(compiled, poll, [each for each in model.acquire[1] if each != LOADS], plain)


@pytest.mark.parametrize("arch", MODELS)
def test_a_producer_and_a_stored_flag_release(arch):
    assert release_holds(arch, "gpu", count_arrival)
    assert release_holds(arch, "sys", store_flag, f"{STORE}_(byte|b8)", f"{STORE}_(short|b16)")


@pytest.mark.parametrize("arch", ["gfx942", "gfx1201"])
def test_stock_does_not_pass_these(arch):
    with support.stock():
        assert not release_holds(arch, "sys")


def with_and_without_text_repairs():
    """`compat/test_other_tritons.py` runs this on Triton 3.3."""
    import tempfile

    from triton_hcu_fix._repair import text_repairs

    for table in (text_repairs.TABLE, ()):
        text_repairs.TABLE = table
        with (
            tempfile.TemporaryDirectory() as cache,
            support.environment(TRITON_CACHE_DIR=cache, TRITON_HCU_FIX="1"),
        ):
            asm = build(produce, "gfx1201").asm
            findings = judge_ir(asm["llir"], ttir=asm["ttir"], assembly=asm["amdgcn"]).findings
            print(
                release_holds("gfx1201", "sys"),
                acquire_holds("gfx1201", "sys"),
                [each.rule for each in findings],
            )

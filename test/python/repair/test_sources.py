"""Kernels that come as files of IR, and what a repair must keep."""

import re

import pytest
import triton
from auditing import irreducible_loops
from repair_support import NEEDS_BUFFER_ATOMICS, in_loops, instructions, repairs
from support import CASES, CORRECT_CASES, compile_case, environment, gpu_target, stock
from triton_hcu_fix._hosts import adapters, offline, printing
from triton_hcu_fix._hosts.pipeline import Pipeline
from triton_hcu_fix._repair import passes

SAMPLES = ["poll_add_u32_late_arrival", "uniform_volatile_scalar", "poll_in_noinline_function"]


@pytest.mark.parametrize("stage", ["ttir", "ttgir"])
@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_that_stock_wrote(name, stage, tmp_path):
    with stock():
        original = compile_case(name)
    path = tmp_path / f"kernel.{stage}"
    path.write_text(original.asm[stage])
    options = {"num_warps": original.metadata.num_warps}
    with offline.without_tools(gpu_target("gfx90a")):
        compiled = triton.compile(str(path), target=gpu_target("gfx90a"), options=options)
    assert "lower-leader" in repairs(compiled)
    assert irreducible_loops(compiled.asm["llir"]) == []
    # A called function's symbol has the name of its module, which differs between processes.
    assert instructions(compiled, "^[^@]*$") == instructions(compile_case(name), "^[^@]*$")


@pytest.mark.one_triton
@pytest.mark.parametrize("profile", ["hcu", "portable", "ppu"])
def test_repairing_twice_changes_nothing(profile):
    from triton._C.libtriton import ir

    context = ir.context()
    ir.load_dialects(context)
    backend = triton.compiler.make_backend(gpu_target("gfx90a"))
    backend.load_dialects(context)
    host, pipeline = adapters.for_target(backend.target), Pipeline.default(backend)
    host = host.with_target(profile=profile, evidence=host.target.evidence._replace(amdgpu=profile != "ppu"))
    changed = 0
    for name in CORRECT_CASES:
        original = compile_case(name)
        for stage, point in (("ttir", "before_ttgir"), ("ttgir", "before_lowering")):
            if stage not in original.asm:  # Gluon has no TTIR.
                continue
            module = printing.from_text(original.asm[stage], context)
            text = str(module)
            once, _ = passes.run(passes.names_at(profile, point), module, host, pipeline)
            twice, again = passes.run(passes.names_at(profile, point), once, host, pipeline)
            assert twice is once, (name, again.applied)
            assert again.warnings == () and str(module) == text
            changed += once is not module
    assert changed >= 10


@NEEDS_BUFFER_ATOMICS
@pytest.mark.parametrize(
    ("name", "source", "opcode"),
    [
        ("poll_add_u32_late_arrival", "        here = tl.atomic_add(counter, 0)", "global_atomic_add"),
        ("work_queue_scalar_items", "        item = tl.atomic_add(head, 1)", "buffer_atomic_add"),
        ("volatile_vector_all_gather", "        view = tl.load(board + lane, volatile=True)", "global_load"),
    ],
)
def test_source_lines_survive(name, source, opcode):
    line = CASES[name].read_text().splitlines().index(source) + 1
    with environment(AMDGCN_USE_BUFFER_OPS="1"):
        compiled = compile_case(name)
    instruction = in_loops(compiled, opcode)[0]
    before = compiled.asm["amdgcn"].rsplit(instruction, 1)[0]
    assert int(re.findall(r"\.loc\s+\d+ (\d+)", before)[-1]) == line

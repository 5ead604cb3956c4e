"""The rules on what Triton really compiles: the cases, published kernels and audit_kernels.py."""

import os

import audit_kernels as kernels
import auditing
import published
import pytest
import support
from audit_support import audit, described, rules, two_entry_loop
from triton_hcu_fix import _audit

pytestmark = [pytest.mark.one_triton, pytest.mark.filterwarnings("ignore:Logical operators")]

MERGED = {
    *("cas_mutex_tile_update", "masked_scalar_poll_odd_waiters", "poll_add_f16_total", "poll_add_f32_total"),
    *(
        "poll_add_u32_late_arrival",
        "poll_and_clear_bits",
        "poll_cas_baton_sys_scope",
        "poll_in_called_function",
    ),
    *("poll_in_noinline_function", "poll_max_f32_high_water", "poll_vector_masked_sum"),
    *("producer_consumer_payload", "reduction_loop_no_atomics", "work_queue_scalar_items"),
    "userbug_barrier_too_many_arrivals",
}
HOISTED = {
    "cv_volatile_vector_flags",
    "volatile_i64_relay",
    "volatile_scalar_barrier_rounds",
    "volatile_vector_all_gather",
}
STOCK = {
    **{name: {"irreducible-loop"} for name in MERGED},
    **{name: {"lost-volatile", "endless-loop"} for name in HOISTED},
    **{name: {"lost-volatile"} for name in ("uniform_volatile_scalar", "volatile_in_pipelined_range")},
    **{
        name: set()
        for name in ("cv_bounded_spin_then_atomic", "cv_volatile_splitk_fixup", "grid2d_row_barrier_sum")
    },
    **{
        name: set()
        for name in ("last_block_done_reduction", "masked_scalar_ticket_loop", "poll_in_nested_loops")
    },
    **{name: set() for name in ("poll_add_in_loop_condition", "poll_cta_scope_private_counter")},
    "userbug_lock_never_released": set(),
    "ordered_release_covers_all_warps": {"uncovered-release"},
    "userbug_plain_load_spin": {"endless-loop", "plain-load-wait"},
}
WORD_ON_LINE = {"lost-volatile": "volatile=True", "uncovered-release": "atomic"}


def audit_assembly(compiled, repaired=False):
    return auditing.audit_assembly(compiled.asm["amdgcn"], ttir=compiled.asm.get("ttir"), repaired=repaired)


def audit_in_cache(compiled):
    path = next(path for path in compiled.metadata_group.values() if path.endswith(".llir"))
    return _audit.audit_file(_audit.Input(path, path)).findings


@pytest.mark.parametrize("name", sorted(STOCK))
def test_a_stock_case(name):
    with support.stock():
        compiled = support.compile_case(name)
    findings = audit(compiled)
    assert {finding.rule for finding in findings} == STOCK[name]
    for finding, (rule, line) in zip(findings, described(findings), strict=True):
        assert finding.file == str(support.CASES[name]) and WORD_ON_LINE.get(rule, "while ") in line
        assert ("kernel must change" in finding.message) == (name == "userbug_plain_load_spin")
    errors = [finding for finding in findings if finding.level == "error"]
    assert described(audit_assembly(compiled)) == described(errors)


@pytest.mark.parametrize("name", support.CORRECT_CASES)
def test_a_repaired_case_is_clean(name):
    compiled = support.compile_case(name)
    assert audit(compiled) == audit_assembly(compiled) == audit_in_cache(compiled) == []


@pytest.mark.parametrize("name", published.ORDINARY)
def test_an_ordinary_published_kernel_is_clean(name):
    with support.stock():
        compiled = published.ORDINARY[name].compile()
    assert audit_in_cache(compiled) == audit_assembly(compiled) == []


@pytest.mark.parametrize(("name", "rule"), [("sweep", "lost-volatile"), ("stream_k", "uncovered-release")])
def test_a_published_kernel_that_the_repair_mends(name, rule):
    with support.stock():
        assert rule in {finding.rule for finding in audit(published.SYNCHRONISING[name].compile())}
    assert audit(published.SYNCHRONISING[name].compile()) == []


CURED = {
    "one_of_two_volatiles": ("lost-volatile", "lost = "),
    "two_volatiles_on_one_line": ("lost-volatile", "tl.store("),
    "one_of_two_calls": ("lost-volatile", "return tl.load("),
    "unused_volatile": ("lost-volatile", "tl.load(p + 1"),
    "volatile_wait_under_a_branch": ("lost-volatile", "while "),
    "tile_then_release": ("uncovered-release", "tl.atomic_add(q"),
    "sums_then_release": ("uncovered-release", "tl.atomic_add(q"),
    "release_in_callee": ("uncovered-release", "tl.atomic_xchg(lock"),
}
MUST_CHANGE = {
    "condition_never_updated": "endless-loop",
    "plain_wait_with_barrier": "plain-load-wait",
    "plain_wait_on_a_tensor": "plain-load-wait",
    "plain_wait_with_unused_value": "plain-load-wait",
}
HARMLESS = [
    *("volatile_in_dead_code", "volatiles_that_llvm_merges", "unused_search", "pointer_chase", "two_trips"),
    *("counts_down_in_memory", "steered_by_reductions", "masked_store_then_branch", "histogram"),
    *("scatter_add", "scalar_store_then_release"),
]


@pytest.mark.parametrize("name", CURED)
def test_a_fault_that_the_plugin_cures(name):
    with support.stock():
        findings = audit_in_cache(kernels.build(getattr(kernels, name)))
    [(rule, line)] = described(findings)
    assert rule == CURED[name][0] and line.startswith(CURED[name][1])
    assert "The plugin cures this" in findings[0].message
    assert audit_in_cache(kernels.build(getattr(kernels, name))) == []


def test_the_call_whose_volatile_was_lost_is_named():
    with support.stock():
        [finding] = audit(kernels.build(kernels.one_of_two_calls))
    [(file, line)] = finding.callers
    assert described([finding._replace(file=file, line=line)]) == [
        ("lost-volatile", 'lost = _peek(p + 1, "")')
    ]


@pytest.mark.parametrize("arch", ["gfx90a", "sm90"])
@pytest.mark.parametrize("name", MUST_CHANGE)
def test_a_fault_of_the_kernel_itself(name, arch):
    with support.stock():
        findings = audit_in_cache(kernels.build(getattr(kernels, name), arch))
    [(rule, line)] = described(findings)
    assert rule == MUST_CHANGE[name] and line.startswith("while ")
    assert "kernel must change" in findings[0].message


@pytest.mark.parametrize("arch", ["gfx942", "sm90"])
@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_kernel(name, arch):
    with support.stock():
        compiled = kernels.build(getattr(kernels, name), arch)
    assert audit_in_cache(compiled) == []
    assert arch == "sm90" or audit_assembly(compiled) == []


@pytest.mark.parametrize("name", [name for name, (rule, _) in CURED.items() if rule == "uncovered-release"])
def test_the_fence_with_which_portable_drains_is_no_release(name):
    with support.environment(TRITON_HCU_FIX_PROFILE="amd=portable"):
        compiled = kernels.build(getattr(kernels, name), "gfx942")
    assert 'fence syncscope("agent") release' in compiled.asm["llir"]
    assert audit_in_cache(compiled) == []


def test_a_release_covers_a_single_warp():
    with support.stock():
        assert audit(kernels.build(kernels.tile_then_release, num_warps=1)) == []


def test_assertions_and_printing():
    with support.stock():
        compiled = kernels.build(kernels.asserts_and_prints, BLOCK=64, debug=True)
    assert "llvm.trap" in compiled.asm["llir"] and audit(compiled) == []


def test_ping_pong():
    with support.stock():
        compiled = kernels.build(kernels.ping_pong_matmul, "gfx942", num_warps=8, num_stages=2)
    assert "cond_barrier" in compiled.asm["ttgir"] and audit(compiled) == []


def test_warp_specialisation():
    from audit_gluon import warp_specialised

    compiled = kernels.build(warp_specialised, "sm90")
    assert "warp_specialize" in compiled.asm["ttgir"] and audit_in_cache(compiled) == []


def test_a_barrier_under_a_thread_id_from_inline_assembly():
    findings = audit(kernels.build(kernels.barrier_under_thread_id, "sm90"))
    assert described(findings) == [("divergent-barrier", "tl.debug_barrier()")]


def test_the_acquire_poll_on_nvidias_lowering_which_promotes_as_ppus_does():
    stock = support.compile_case("poll_add_in_loop_condition", "sm90")
    assert audit(stock) == []
    [(rule, line)] = described(audit(stock, promotes_acquire_polls=True))
    assert rule == "acquire-poll" and 'sem="acquire"' in line
    with support.environment(TRITON_HCU_FIX_PROFILE="nvidia=ppu"):
        assert (
            audit(support.compile_case("poll_add_in_loop_condition", "sm90"), promotes_acquire_polls=True)
            == []
        )


def test_without_line_information():
    with support.stock(), support.environment(TRITON_DISABLE_LINE_INFO="1"):
        lost = audit(kernels.build(kernels.one_of_two_volatiles))
        kept = audit(support.compile_case("cv_volatile_splitk_fixup"))
    assert [(each.rule, each.file, each.line) for each in lost] == [("lost-volatile", None, None)]
    assert kept == []


@pytest.mark.parametrize("kernel", [kernels.volatiles_that_llvm_merges, kernels.volatile_in_dead_code])
def test_fewer_volatiles_are_no_fault_without_line_information(kernel):
    with support.environment(TRITON_DISABLE_LINE_INFO="1"):
        assert audit_in_cache(kernels.build(kernel)) == []


def test_what_llvm_18_prints():
    tools = support.dependency("llvm18") / "bin"
    source = 'target triple = "amdgcn-amd-amdhsa"' + two_entry_loop(
        first="store volatile i32 %value, ptr addrspace(3) @shared",
        second="BARRIER\n %copy = load volatile i32, ptr addrspace(3) @shared",
    )

    def run(tool, *options):
        command = [tools / tool, "-O3", "-mcpu=gfx90a", *options]
        return support.pipe(source, *command).stdout

    assert rules(run("opt", "-S")) == ["irreducible-loop"]
    assert [each.rule for each in auditing.audit_assembly(run("llc"))] == ["irreducible-loop"]


@pytest.mark.parametrize(
    ("triton", "expected"),
    [
        ("3.5.1", ["irreducible-loop", "", "endless-loop lost-volatile", "", ""]),
        ("3.9.0", ["", "irreducible-loop", "endless-loop lost-volatile", "", ""]),
    ],
)
def test_other_tritons(triton, expected):
    code = """
import audit_kernels, published, support
from audit_support import audit

names = ["poll_add_f32_total", "cv_bounded_spin_then_atomic", "volatile_vector_all_gather"]
compiled = [support.compile_case(name) for name in names]
compiled += [audit_kernels.build(audit_kernels.odd_constants), published.ORDINARY["mm"].compile("sm90")]
for each in compiled:
    print(*sorted({finding.rule for finding in audit(each)}))
"""
    done = support.python(
        "-c", code, triton=triton, env={"TRITON_HCU_FIX": "0"}, cwd=os.path.dirname(__file__)
    )
    assert done.stdout.splitlines() == expected, done.stderr

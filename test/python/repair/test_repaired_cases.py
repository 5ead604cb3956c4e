import pytest
from auditing import irreducible_loops
from repair_support import BACKEND, DOT_ARCHS, TRITON, case_outcomes, repairs
from support import ARCHS, CASES, CORRECT_CASES, compile_case, environment, full, stock

SCHEDULES = 200 if full() else 64 if TRITON == (3, 6) else 16
#: Each reads with a plain load what another program may be writing. No repair can order that.
RACY = ("origin_int_to_ptr_race", "thread_id_wait_address")
#: These spell out a layout for waves of 64, or an instruction that later chips lack.
ONLY_FOR_GFX9 = ("gluon_", "wait_with_own_clock")
_TOO_LARGE = ("false_warning_lds_full", "full_lds_scale_in_loop")
BEYOND_STOCK = {(3, 0): _TOO_LARGE, (3, 1): _TOO_LARGE, (3, 2): ("recurrence_dot_barrier_sum",)}


def compile_or_skip(name, arch):
    if arch not in DOT_ARCHS and "tl.dot(" in CASES[name].read_text():
        pytest.skip(f"this Triton has no tl.dot for {arch}")
    if name in BEYOND_STOCK.get(TRITON, ()):
        pytest.skip("this Triton crashes on the case or runs out of LDS, with the repair or without")
    return compile_case(name, arch)


def may_race(name, compiled):
    """Hygon's own barrier before a `tl.dot` waits for no store, which is mended only in a repaired kernel."""
    return name in RACY or (BACKEND == "hcu" and not repairs(compiled) and "tt.dot" in compiled.asm["ttir"])


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("name", CORRECT_CASES)
def test_a_correct_case_gives_right_values(name, arch):
    compiled = compile_or_skip(name, arch)
    assert compiled.metadata.hcu_fix["fallback"] is None
    assert irreducible_loops(compiled.asm["llir"]) == []
    assert "donothing" not in compiled.asm["llir"] or "mlir" in compiled.asm  # MetaX's is not optimised.
    assert case_outcomes(name, arch, schedules=SCHEDULES) == {"ok"}
    assert may_race(name, compiled) or case_outcomes(name, arch, schedules=1, races=True) == {"ok"}


@pytest.mark.parametrize(
    "arch",
    [
        pytest.param(arch, marks=pytest.mark.full if TRITON != (3, 6) or arch != ARCHS[0] else ())
        for arch in ARCHS
    ],
)
@pytest.mark.parametrize("name", CORRECT_CASES)
def test_the_portable_repair_is_enough(name, arch):
    with environment(TRITON_HCU_FIX_PROFILE=f"{BACKEND}=portable"):
        compiled = compile_or_skip(name, arch)
        assert case_outcomes(name, arch, schedules=200 if full() else 24) == {"ok"}
        assert may_race(name, compiled) or case_outcomes(name, arch, schedules=1, races=True) == {"ok"}


@pytest.mark.one_triton
@pytest.mark.parametrize("name", [name for name in CORRECT_CASES if not name.startswith(ONLY_FOR_GFX9)])
def test_other_amd_chips_get_the_portable_repair(name):
    compiled = compile_case(name, "gfx1100")
    assert compiled.metadata.hcu_fix["profile"] == "portable"
    assert irreducible_loops(compiled.asm["llir"]) == []
    assert "raw.buffer.atomic" not in compiled.asm["llir"]


@pytest.mark.parametrize("name", ["userbug_barrier_too_many_arrivals", "userbug_lock_never_released"])
def test_a_wait_that_cannot_end_is_still_a_deadlock(name):
    assert case_outcomes(name, schedules=8) == {"deadlock"}


def test_masked_loads_in_a_loop_stay_reducible_without_buffer_ops():
    with environment(AMDGCN_USE_BUFFER_OPS="0"):
        assert irreducible_loops(compile_case("cv_volatile_vector_flags").asm["llir"]) == []
        with stock():
            broken = irreducible_loops(compile_case("cv_volatile_vector_flags").asm["llir"])
    assert broken or TRITON < (3, 4)

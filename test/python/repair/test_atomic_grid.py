"""Every tensor atomic is right, and one that stock lowers rightly is left to it."""

import pytest
from atomic_grid import KINDS, PROGRAMS, Point, Trial, covering, update
from repair_support import TRITON, outcomes, repairs
from support import compile_kernel, environment, full, stock
from triton_hcu_fix import sim


def run(point):
    trial = Trial(point)
    with environment(AMDGCN_USE_BUFFER_OPS=point.buffer_ops):
        return outcomes(update, trial.arguments, trial.check, (PROGRAMS,), point.arch, schedules=2)


def compiled(point):
    with environment(AMDGCN_USE_BUFFER_OPS=point.buffer_ops):
        return compile_kernel(update, Trial(point).arguments(), point.arch)


@pytest.mark.parametrize("kind", KINDS, ids="-".join)
def test_an_operation_on_a_type_agrees_with_numpy(kind):
    """Each value of each axis comes up, and with --full each pair of values."""
    if kind[1] == "bfloat16" and TRITON < (3, 4):
        pytest.skip("this Triton's frontend has no atomics on bfloat16")
    assert [str(point) for point in covering(2 if full() else 1, [kind]) if run(point) != {"ok"}] == []


def point(op, dtype, size, mask="none", use="dropped", address="row", buffer_ops="1", arch="gfx942"):
    return Point(op, dtype, size, mask, use, address, "gpu", "relaxed", buffer_ops, arch)


@pytest.mark.one_triton
@pytest.mark.parametrize(
    "wrong",
    [
        point("add", "float16", 2048, "odd tail", "stored", arch="gfx90a"),
        point("add", "bfloat16", 2048, "holes"),
        point("add", "int32", 4, use="spread"),
        point("max", "int32", 256, address="colliding", buffer_ops="0"),
        point("min", "int64", 2048, "holes", address="colliding"),
        point("xchg", "int32", 256),
        point("cas", "int32", 4, use="spread", arch="gfx90a"),
        point("cas", "int64", 2048, use="stored", buffer_ops="0"),
        point("cas", "float32", 256),
    ],
    ids=str,
)
def test_each_way_in_which_stock_fails(wrong):
    assert run(wrong) == {"ok"}
    with stock():
        try:
            assert run(wrong) == {"wrong"}
        except RuntimeError as error:
            assert wrong.op in ("xchg", "cas") and not isinstance(error, sim.LaunchError)


@pytest.mark.one_triton
@pytest.mark.parametrize(
    "right",
    [
        point("add", "float16", 2048),
        point("add", "float16", 2048, "even tail"),
        point("add", "bfloat16", 2048, "even tail", arch="gfx90a"),
        point("add", "float16", 2048, "odd tail", address="shuffled"),
        point("add", "float16", 256, "holes"),
        point("add", "float32", 2048, "odd tail", address="colliding"),
        point("max", "float32", 256, "holes", address="colliding", buffer_ops="0"),
        point("max", "uint32", 256, address="colliding", buffer_ops="0"),
        point("max", "int32", 256, address="odd start", buffer_ops="0"),
        point("min", "int32", 256, address="colliding", arch="gfx90a"),
        point("xchg", "int32", 256, buffer_ops="0"),
    ],
    ids=str,
)
def test_what_stock_lowers_rightly_keeps_its_bytes(right):
    ours = compiled(right)
    with stock():
        assert run(right) == {"ok"}
        assert compiled(right).asm["amdgcn"] == ours.asm["amdgcn"]
    assert repairs(ours) == []


@pytest.mark.parametrize("op", ["max", "min"])
def test_a_signed_extreme_compiles_with_buffer_ops(op):
    signed = point(op, "int32", 256, use="stored")
    assert run(signed) == {"ok"}
    if TRITON == (3, 5):
        with stock(), pytest.raises(RuntimeError, match="translate"):
            compiled(signed)


def test_no_result_lands_in_the_first_elements_place():
    shared = point("xchg", "int64", 128, "even tail", "spread", "shuffled", buffer_ops="0")
    assert run(shared) == {"ok"}
    if TRITON == (3, 5):
        with stock():
            assert "wrong" in run(shared)


def test_an_exchange_of_doubles_takes_no_buffer_instruction():
    """Stock 3.9 asks LLVM for one, and LLVM ends the process."""
    doubles = point("xchg", "float64", 256, use="stored")
    assert run(doubles) == {"ok"}
    assert "buffer.atomic" not in compiled(doubles).asm["llir"]


@pytest.mark.parametrize("buffer_ops", "01")
def test_a_result_that_only_its_owner_stores_draws_no_warning(buffer_ops):
    owned = Point("cas", "float64", 32, "none", "stored", "odd start", "cta", "acquire", buffer_ops, "gfx90a")
    assert compiled(owned).metadata.hcu_fix["audit"] == "passed"


@pytest.mark.one_triton
def test_whole_pairs_stay_packed():
    llir = compiled(point("add", "float16", 2048, "odd tail")).asm["llir"]
    assert llir.count("buffer.atomic.fadd.v2f16(<2 x half> %") == 4

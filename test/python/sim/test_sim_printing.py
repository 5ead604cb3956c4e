"""`tl.device_print` prints what HIP's printf would."""

import numpy as np
import pytest
import triton
import triton.language as tl
from triton_hcu_fix import sim


@triton.jit
def show(x, HEX: tl.constexpr):
    values = tl.load(x + tl.program_id(0) * 128 + tl.arange(0, 128))
    tl.device_print("a value whose name is too long for one packet to hold", values, hex=HEX)


@triton.jit
def give_up(x):
    tl.device_print("gave up at", tl.load(x + tl.program_id(0)))
    if tl.program_id(0) == 1:
        tl.inline_asm_elementwise("s_trap 2", "=v", [], tl.int32, False, 1)


def test_a_trap_quotes_what_its_workgroup_printed_last():
    with pytest.raises(sim.FaultError, match="trapped after it printed: gave up at: 8"), sim.device():
        give_up[(3,)](np.array([7, 8, 9], np.int32), num_warps=1)


@pytest.mark.parametrize(
    ("arch", "dtype", "is_hex", "spell"),
    [
        ("gfx90a", np.int32, False, str),
        ("gfx942", np.float32, False, "{:f}".format),
        pytest.param("gfx942", np.int64, False, str, marks=pytest.mark.full),
        pytest.param("gfx90a", np.uint32, False, str, marks=pytest.mark.full),
        pytest.param("gfx90a", np.uint32, True, "0x{:08x}".format, marks=pytest.mark.full),
    ],
)
def test_each_element_is_printed_once(arch, dtype, is_hex, spell, capsys):
    x = (np.arange(256) * 3 - 100).astype(dtype)
    with sim.device(arch, 1, noise=True, races=True):
        show[(2,)](x, is_hex, num_warps=2)
    prefix = "a value whose name is too long for one packet to hold"
    expected = [f"pid ({i // 128}, 0, 0) idx ({i % 128:3}) {prefix}: {spell(x[i])}" for i in range(256)]
    assert sorted(capsys.readouterr().out.splitlines()) == sorted(expected)

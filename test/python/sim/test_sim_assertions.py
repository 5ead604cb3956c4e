"""A failed `tl.device_assert` is the kernel's fault. Printing, which starts the same way, is not."""

import numpy as np
import pytest
import triton
import triton.language as tl
from sim_kernels import line_of
from triton_hcu_fix import sim


@triton.jit(debug=True)
def checked(x, verbose):
    values = tl.load(x + tl.arange(0, 64))
    if verbose:
        tl.device_print("first", tl.load(x))
    tl.device_assert(values >= 0, "negative")
    tl.device_assert(values < 100, "too big")


def launch(value, verbose=False):
    x = np.zeros(64, np.int32)
    x[37] = value
    with sim.device() as device:
        checked[(1,)](x, verbose, num_warps=1)
    return device.last


@pytest.mark.parametrize(("value", "message"), [(-1, "negative"), (100, "too big")])
def test_a_failed_assertion_is_a_fault_at_its_own_line(value, message):
    with pytest.raises(sim.FaultError) as caught:
        launch(value)
    line = line_of(checked, message)
    assert caught.value.launch.cause.endswith(f"test_sim_assertions.py:{line}: {message}")
    (wave,) = caught.value.launch.waves
    assert (wave.active, wave.source) == (1 << 37, (sim.Place(__file__, line),))


def test_assertions_that_hold_pass_and_do_not_make_printing_a_fault(capsys):
    assert launch(99).outcome == "ok"
    assert launch(99, verbose=True).outcome == "ok"
    assert set(capsys.readouterr().out.splitlines()) == {"pid (0, 0, 0) idx () first: 0"}

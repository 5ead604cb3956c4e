"""The watchdog on an NVIDIA card, through the `ppu` profile. Without such a card this skips."""

from pathlib import Path

import pytest
import support

SCRIPT = Path(__file__).with_name("slow_signal.py")


def launch(polls):
    settings = {"TRITON_HCU_FIX_WATCHDOG": str(polls), "TRITON_HCU_FIX_PROFILE": "nvidia=ppu"}
    return support.python(SCRIPT, env=settings | {"TRITON_HCU_FIX": "strict"}, timeout=120)


def test_a_slow_wait_fails_the_launch_and_leaves_the_card_usable():
    torch = pytest.importorskip("torch")
    if torch.version.cuda is None or not torch.cuda.is_available():
        pytest.skip("there is no accelerator")
    failed = launch(1000)
    said = failed.stdout + failed.stderr
    assert failed.returncode != 0 and "out =" not in failed.stdout
    assert "line 17 of slow_signal.py, in kernel slow_signal, polled 1000 times in a row" in said
    assert "pid (1, 0, 0)" in said and "last value seen: 7" in said
    assert launch(1_000_000_000).stdout == "out = 1\n"

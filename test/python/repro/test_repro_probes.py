"""Each hardware probe passes on the model, and fails on a chip that breaks its assumption.

Such a chip is imitated by changing the assembly.
"""

import re
from pathlib import Path

import pytest
from triton_hcu_fix import sim
from triton_hcu_fix._commands.repro import probes, session
from triton_hcu_fix._commands.repro.case import load

LANES_ARE_NOT_DROPPED = (r"(buffer_atomic_add v\d+), v\d+, (s\[\d+:\d+\], 0) offen", r"\1, off, \2")
BROKEN_CHIPS = {
    "atomic_runs_once": LANES_ARE_NOT_DROPPED,
    "atomic_runs_once_in_one_wave": LANES_ARE_NOT_DROPPED,
    "volatile_sees_remote_write": (r"(global_load_dword .*) glc", r"\1"),
    "acquire_sees_released_data": (r"buffer_wbinvl1_vol", "s_nop 0"),
}


def complaint(case, change=None):
    arguments = case.arguments()
    if "PATIENCE" in arguments:
        arguments["PATIENCE"] = 500
    with sim.device(), pytest.MonkeyPatch.context() as patch:
        if change:
            stages = case.compile(arguments).asm
            assembly, count = re.subn(*change, stages["amdgcn"])
            assert count, "the probe does not compile to the instruction that it is meant to test"
            patch.setitem(stages, "amdgcn", assembly)
        case.launch(arguments)
    return case.complaint(arguments)


@pytest.mark.parametrize("path", session.built_in(probes), ids=probes.NAMES)
def test_a_probe_tells_a_good_chip_from_a_broken_one(path):
    case = load(path)
    assert not complaint(case)
    assert complaint(case, BROKEN_CHIPS[Path(path).stem])

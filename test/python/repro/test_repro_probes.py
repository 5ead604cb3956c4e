"""Each hardware probe passes on the model, and fails on a chip that breaks its assumption.

Such a chip is imitated by changing the assembly.
"""

import re
from pathlib import Path

import pytest
from triton_hcu_fix._cases import files, probes
from triton_hcu_fix._cases.case import load
from triton_hcu_fix.sim.internal import Judge

LANES_ARE_NOT_DROPPED = (r"(buffer_atomic_add v\d+), v\d+, (s\[\d+:\d+\], 0) offen", r"\1, off, \2")
BROKEN_CHIPS = {
    "atomic_runs_once": LANES_ARE_NOT_DROPPED,
    "atomic_runs_once_in_one_wave": LANES_ARE_NOT_DROPPED,
    "volatile_sees_remote_write": (r"(global_load_dword .*) glc", r"\1"),
    "acquire_sees_released_data": (r"buffer_wbinvl1_vol", "s_nop 0"),
    "acquire_refreshes_scalar_loads": (
        r"global_load_dword (v\d+), v\d+, (s\[\d+:\d+\]) offset:4",
        r"s_load_dword s7, \2, 0x4\n\ts_waitcnt lgkmcnt(0)\n\tv_mov_b32_e32 \1, s7",
    ),
    # A wave's own wait does nothing.
    "release_covers_every_wave": (r"(atomic_add .*\n(?:.*\n)*?)\ts_waitcnt vmcnt\(0\).*", r"\1"),
}
#: How many schedules to try, where round robin does not keep a write in flight for long enough.
SEEDS = {"release_covers_every_wave": 8}


def complaint(case, change=None, seed=0):
    arguments = case.arguments()
    if "PATIENCE" in arguments:
        arguments["PATIENCE"] = 500
    with Judge(seed=seed), pytest.MonkeyPatch.context() as patch:
        if change:
            stages = case.compile(arguments).asm
            assembly, count = re.subn(*change, stages["amdgcn"])
            assert count, "the probe does not compile to the instruction that it is meant to test"
            patch.setitem(stages, "amdgcn", assembly)
        case.launch(arguments)
    return case.complaint(arguments)


@pytest.mark.parametrize("path", files.built_in(probes), ids=probes.NAMES)
def test_a_probe_tells_a_good_chip_from_a_broken_one(path):
    case = load(path)
    assert not any(complaint(case, seed=seed) for seed in range(SEEDS.get(Path(path).stem, 1)))
    broken = BROKEN_CHIPS[Path(path).stem]
    assert any(complaint(case, broken, seed) for seed in range(SEEDS.get(Path(path).stem, 1)))

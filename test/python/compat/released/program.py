"""Written against the public Python interface of release 0.1.0, on which it passes. Do not edit it."""

import os

import numpy as np
import triton
import triton.language as tl
import triton_hcu_fix
from triton_hcu_fix import sim


@triton.jit
def meet(arrived, seen):
    tl.atomic_add(arrived, 1)
    here = tl.atomic_add(arrived, 0)
    while here < 2:
        here = tl.atomic_add(arrived, 0)
    tl.store(seen + tl.program_id(0), here)


def launch(device, programs=2):
    seen = np.zeros(2, np.int32)
    with device:
        compiled = meet[(programs,)](np.zeros(1, np.int32), seen, num_warps=1)
    assert seen.tolist() == [2, 2]
    return compiled


def failure(kind, device, **how):
    try:
        launch(device, **how)
    except kind as error:
        assert isinstance(error, sim.LaunchError) and error.launch is device.first_failure
        return error.launch
    raise AssertionError(f"no {kind.__name__}")


assert isinstance(triton_hcu_fix.__version__, str)
assert issubclass(sim.UnsupportedError, sim.LaunchError)

device = sim.device("gfx90a", 3, noise=True, resident=8, step_limit=10**6, progress=False, cuda=False)
assert isinstance(device, sim.Device)
device.expose(np.zeros(1))
record = launch(device).metadata.hcu_fix
assert (record["profile"], record["fallback"], record["warnings"]) == ("hcu", None, [])
assert record["repairs"] and record["audit"] == "passed" and isinstance(record["version"], str)

last = device.last
assert isinstance(last, sim.Launch) and isinstance(device.counters, sim.Counters)
assert (last.kernel, last.grid, last.arch, last.seed) == ("meet", (2, 1, 1), "gfx90a", 3)
assert (last.outcome, last.cause, last.unstarted) == ("ok", "", 0) and last.schedule and last.seconds >= 0
assert (device.launches, device.arch, device.seed, device.resident) == (1, "gfx90a", 3, 8)
assert last.counters == device.counters and last.counters.instructions > last.counters.atomics >= 4
for name in ("barriers", "divergent_barriers", "loads", "stores", "atomic_lanes", "lds", "cache_controls"):
    assert getattr(device.counters, name) >= 0

assert failure(sim.DeadlockError, sim.device(resident=1)).unstarted == 1
assert failure(sim.StepLimitError, sim.device(step_limit=5)).outcome == "timeout"
assert failure(sim.FaultError, sim.device(), programs=3).outcome == "fault"

os.environ["TRITON_HCU_FIX"] = "0"
wave = failure(sim.DeadlockError, sim.device(progress=lambda instructions, finished: None)).waves[0]
assert isinstance(wave, sim.Wave) and (wave.workgroup, wave.index, wave.state) == ((0, 0, 0), 0, "spinning")
assert wave.active and wave.masked and wave.instruction and wave.assembly_line
assert isinstance(wave.source[0], sim.Place) and wave.source[0].file.endswith("program.py")
print("passed")

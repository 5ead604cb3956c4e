"""What the executor counts for a grid barrier and a contended lock. These are not device times."""

import numpy as np

from . import tables
from .builds import BUILDS

PROGRAMS = 64
ROUNDS = 4
_ROWS = {
    "grid barrier, acquire poll": "acquire",
    "grid barrier, read then loop": "read, then loop",
    "grid barrier, vector workaround": "vector workaround",
    "grid barrier, tl.atomic_poll": "tl.atomic_poll",
    "contended lock": None,
}


def launch(way, zeros, rounds, num_warps=4, tile=True):
    """Launches the barriers spelled in this way, or the lock. Returns a test of the values it leaves."""
    from . import kernels

    counters, out = zeros(rounds), zeros(256 * (1 + PROGRAMS))
    if way is None:
        kernels.contended_lock[(PROGRAMS,)](counters, out, rounds, num_warps=num_warps)
        return lambda: bool((out[:256] == PROGRAMS * rounds).all())
    kernels.grid_barriers[(PROGRAMS,)](counters, out, rounds, way, tile, num_warps=num_warps)
    return lambda: bool((out[:PROGRAMS] == PROGRAMS).all())


def count():
    import triton.language as tl

    return {
        row: _count(way)
        for row, way in _ROWS.items()
        if way != "tl.atomic_poll" or hasattr(tl, "atomic_poll")
    }


def _count(way):
    from triton_hcu_fix import sim

    try:
        with sim.device("gfx90a", seed=0, progress=False) as device:
            is_right = launch(way, lambda size: np.zeros(size, np.int32), ROUNDS)
    except sim.LaunchError as error:
        return [error.launch.outcome, "", "", ""]
    if not is_right():
        return ["wrong values", "", "", ""]
    ran = device.counters
    totals = (ran.instructions, ran.barriers, ran.loads + ran.stores + ran.atomics, ran.lds)
    return [f"{total // ROUNDS:,}" for total in totals]


def report():
    results = {build.name: build.run(count) for build in BUILDS}
    tables.show(
        f"Wave-instructions in one round (executor counts: {PROGRAMS} workgroups of 4 warps, round robin)",
        ["Kernel", "Compiler", "Instructions", "Barriers", "Global memory", "LDS"],
        [[row, name, *each[row]] for row in _ROWS for name, each in results.items() if row in each],
    )

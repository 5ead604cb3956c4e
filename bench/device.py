"""Times a grid barrier and a contended lock on the accelerator, if there is one."""

import functools
import statistics

from . import tables
from .builds import REPAIRED, STOCK
from .counts import PROGRAMS, launch

ROUNDS = 512
LAUNCHES = 21
#: The arguments of `launch` for each row. The workaround is reported to work at one warp.
_ROWS = {
    "grid barrier, acquire poll": {"way": "acquire", "tile": False},
    "grid barrier, acq_rel poll": {"way": "acq_rel", "tile": False},
    "grid barrier, relaxed poll": {"way": "relaxed", "tile": False},
    "grid barrier, read then loop": {"way": "read, then loop", "tile": False},
    "grid barrier, volatile load": {"way": "volatile load", "tile": False},
    "grid barrier, vector workaround at 1 warp": {"way": "vector workaround", "tile": False, "num_warps": 1},
    "a tile stored, then a barrier with an acquire poll": {"way": "acquire"},
    "contended lock, taken once by each workgroup": {"way": None},
}
_WATCHDOG = {"TRITON_HCU_FIX_WATCHDOG": "100000000"}
#: Stock builds of the other rows would hang a card that needs the repair.
_SAFE_ON_STOCK = ["grid barrier, acq_rel poll", "grid barrier, vector workaround at 1 warp"]


def describe():
    """The accelerator's name and how many processors it has, or None."""
    import torch

    if not torch.cuda.is_available():
        return None
    properties = torch.cuda.get_device_properties(0)
    return properties.name, properties.multi_processor_count


def microseconds(rows):
    return {row: statistics.median(_one_round(row) for _ in range(LAUNCHES)) for row in rows}


def _one_round(row):
    """The difference between a long launch and a short one, which leaves out the launch itself."""
    return (_launch(row, 5 * ROUNDS) - _launch(row, ROUNDS)) / (4 * ROUNDS)


def _launch(row, rounds):
    import torch

    zeros = functools.partial(torch.zeros, dtype=torch.int32, device="cuda")
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    is_right = launch(zeros=zeros, rounds=rounds, **_ROWS[row])
    end.record()
    end.synchronize()
    assert is_right(), f"{row}: wrong values"
    return 1e3 * start.elapsed_time(end)


def report():
    name, processors = STOCK.run(describe) or (None, 0)
    if processors < PROGRAMS:
        reason = (
            f"{name} may not hold {PROGRAMS} workgroups at once" if name else "torch finds no accelerator"
        )
        print(f"\nNo device times: {reason}.")
        return
    # NVIDIA needs no repair, so it shows what the PPU profile costs.
    nvidia = "NVIDIA" in name
    env = {"TRITON_HCU_FIX_PROFILE": "nvidia=ppu"} if nvidia else {}
    stock = STOCK.run(microseconds, list(_ROWS) if nvidia else _SAFE_ON_STOCK, timeout=120)
    repaired = REPAIRED.run(microseconds, list(_ROWS), env=env, timeout=120)
    watched = REPAIRED.run(microseconds, list(_ROWS), env=env | _WATCHDOG, timeout=120)
    tables.show(
        f"Microseconds a round on {name} ({PROGRAMS} workgroups, median of {LAUNCHES})",
        [
            "Kernel",
            "Stock",
            "With the ppu profile" if nvidia else "Repaired",
            "Ratio",
            "With the watchdog",
            "Ratio",
        ],
        [
            [
                row,
                f"{stock[row]:.2f}" if row in stock else "not run: may hang",
                f"{time:.2f}",
                f"{time / stock[row]:.2f}" if row in stock else "",
                f"{watched[row]:.2f}",
                f"{watched[row] / time:.2f}",
            ]
            for row, time in repaired.items()
        ],
    )

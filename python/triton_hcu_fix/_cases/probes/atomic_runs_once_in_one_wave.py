"""The same at one warp, where the result passes from lane 0 to the others with no LDS and no barrier."""

from triton_hcu_fix._cases.probes.atomic_runs_once import GRID, KERNEL, args, check, describe

__all__ = ["GRID", "KERNEL", "NUM_WARPS", "args", "check", "describe"]

NUM_WARPS = 1

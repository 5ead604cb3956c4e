"""64 workgroups meet 32 times by spinning on a volatile load. Reported to hang on Hygon HCU."""

# Triton gives annotations a meaning of its own, so kernels carry none for mypy.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

import triton
import triton.language as tl

from triton_hcu_fix._cases.reports._rounds import GRID, NUM_WARPS, args, check, describe

__all__ = ["GRID", "KERNEL", "NUM_WARPS", "args", "check", "describe"]


@triton.jit
def meet(arrivals, turn, programs):
    tl.atomic_add(arrivals + turn, 1, sem="release")
    while tl.load(arrivals + turn, volatile=True) < programs:
        pass


@triton.jit
def volatile_spin(arrivals, work, out, PROGRAMS: tl.constexpr, ROUNDS: tl.constexpr):
    me = tl.program_id(0)
    for turn in range(ROUNDS):
        tl.atomic_add(work + me, 1.0)
        meet(arrivals, turn, PROGRAMS)
    tl.store(out + me, tl.atomic_add(arrivals + ROUNDS - 1, 0))


KERNEL = volatile_spin

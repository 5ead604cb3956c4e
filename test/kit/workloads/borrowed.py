"""Workloads made of kernels that stand elsewhere: our cases, and the published ones."""

import functools

import numpy as np
import support
from published import SYNCHRONISING, flaggems

from .workload import WORKLOADS, Workload, flags, gives, listed, named, small

#: Each with its goal. A masked pair of halves has to be tested before it is added.
_CASES = {
    "slow_table_scalar_loads": 1.10,
    "slow_default_order_atomics": 1.10,
    "slow_masked_f16_add": 1.30,
    "false_warning_lds_full": 1.10,
}


def _case(name, goal):
    case = support.load_case(name)

    def is_right(arguments):
        try:
            case.check(arguments)
        except AssertionError:
            return False
        return True

    return Workload(case.KERNEL, case.GRID, case.args(), is_right, case.NUM_WARPS, goal=goal)


WORKLOADS.update({name: functools.partial(_case, name, goal) for name, goal in _CASES.items()})


def _stream_k(name, with_partials):
    """Three programs share two tiles of 48 steps each."""
    kernel, m, n, k = flaggems(f"ops/mm_streamk.py:{name}"), 128, 64, 1536
    a, b = small(np.float16, m, k), small(np.float16, k, n, seed=1)
    buffers = (a, b, np.zeros((m, n), np.float16), *[np.zeros((3, 64, 64), np.float32)] * with_partials)
    arguments = named(kernel, *buffers, m, n, k, flags(3), k, 1, n, 1, n, 1, 32, 0, 48, 64, 64, 32, 8, True)
    return Workload(kernel, (3,), arguments, gives(C=np.float32(a) @ np.float32(b)), awaited=("locks",))


@listed
def flaggems_stream_k():
    return _stream_k("first_wave", with_partials=False)


@listed
def flaggems_stream_k_partials():
    return _stream_k("first_wave_for_bf16", with_partials=True)


@listed
def flaggems_radix_sweep():
    kernel, n = flaggems("ops/sort.py:sweep"), 3 * 2048
    keys = np.random.default_rng(0).integers(0, 1000, n, np.int32)
    counts, order = np.bincount(keys & 3), np.argsort(keys & 3, kind="stable")
    buffers = (keys, np.arange(n), np.zeros_like(keys), np.zeros(n, np.int64))
    tables = ((counts.cumsum() - counts).astype(np.uint32), np.zeros(4 * 3, np.uint32))
    arguments = named(kernel, *buffers, *tables, 1, 0, 0, 1, n, 3, 2048, 2, 2, False)
    is_right = gives(out_ptr=keys[order], associate_out_ptr=order)
    return Workload(kernel, (3, 2), arguments, is_right, loop_synchronises=True)


@listed
def inductor_split_scan():
    kernel, x = SYNCHRONISING["lookback"].function, small(np.float32, 4 * 4096)
    arguments = named(kernel, x, np.zeros(3 * 4, np.uint64), np.zeros_like(x), 4096)
    return Workload(kernel, (4,), arguments, gives(out=x.cumsum()), loop_synchronises=True)


@listed
def inductor_cooperative_sum():
    """One program, since no state of this barrier lets several pass one at a time."""
    kernel, x = SYNCHRONISING["grid_barrier"].function, small(np.float32, 32768)
    partials, out = np.zeros(8, np.float32), np.zeros(1, np.float32)
    arguments = named(kernel, x, partials, np.zeros(1, np.uint32), out, 8, x.size)
    return Workload(kernel, (1,), arguments, gives(out=x.sum()), loop_synchronises=True)

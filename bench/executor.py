"""Measures the executor: its rate, its growth, its time beside Triton's interpreter, and race detection.

Run it as `python -m bench.executor [rate] [growth] [interpreter] [races]`. All times are CPU time.
"""

import argparse
import contextlib
import json
import os
import statistics
import sys
import time
from unittest import mock

import numpy as np
import support
import triton
import triton.language as tl
from triton_hcu_fix import _executor, sim
from triton_hcu_fix._cases.reports import acquire_poll, scalar_atomic_poll, volatile_spin

from . import tables

SEEDS = range(8)
ROUNDS = 32
REPORTS = {
    report.__name__.rpartition(".")[2]: report for report in (scalar_atomic_poll, volatile_spin, acquire_poll)
}


def run(kernel, grid, arguments, arch="gfx90a", seed=0, **options):
    with sim.device(arch, seed, progress=False) as device, contextlib.suppress(sim.DeadlockError):
        kernel[grid](**arguments, **options)
    return device.last


def quickest(launch, *arguments):
    """A seed replays exactly, so the least of a few times is the one that other work disturbed least."""
    return min((launch(*arguments) for _ in range(5)), key=lambda each: each.seconds)


def run_report(report, arch, seed):
    return run(report.KERNEL, report.GRID, report.args(), arch, seed, num_warps=report.NUM_WARPS)


def report_rate():
    rows = []
    for report in REPORTS.values():
        for arch in support.ARCHS:
            for build, setting in (("stock", "0"), ("repaired", "1")):
                with support.environment(TRITON_HCU_FIX=setting):
                    launches = [quickest(run_report, report, arch, seed) for seed in SEEDS]
                seconds = sum(launch.seconds for launch in launches)
                steps = sum(launch.counters.instructions for launch in launches)
                outcomes = ", ".join(sorted({launch.outcome for launch in launches}))
                means = (f"{steps // len(SEEDS):,}", f"{seconds / len(SEEDS) * 1e3:.2f}")
                figures = (*means, f"{steps / seconds / 1e6:.0f}")
                rows.append((launches[0].kernel, arch, build, outcomes, *figures))
    header = ("Kernel", "Chip", "Build", "Outcome", "Instructions", "ms", "Million a second")
    tables.show(f"The reports' kernels: the mean of {len(SEEDS)} schedules", header, rows)


def measure_growth(workgroups):
    """Runs in a process of its own, so that the rise of its peak memory is the launch's."""

    def launch(count, seed):
        kernel, _, arguments, *_ = barrier_launch(workgroups)
        return run(kernel, (count,), arguments, seed=seed)

    launch(0, 0)
    with open("/proc/self/clear_refs", "w") as file:
        file.write("5")  # Forgets the compiler's peak.
    before = peak_memory()
    launches = [quickest(launch, workgroups, seed) for seed in SEEDS]
    assert all(each.outcome == "ok" for each in launches)
    steps = statistics.mean(each.counters.instructions for each in launches)
    return steps, statistics.mean(each.seconds for each in launches), peak_memory() - before


def peak_memory():
    with open("/proc/self/status") as file:
        return next(int(line.split()[1]) / 1024 for line in file if line.startswith("VmHWM"))


def in_child(call, **variables):
    code = f"import json, bench.executor as b; print(json.dumps(b.{call}))"
    child = support.python("-c", code, env=variables, cwd=support.ROOT)
    if child.returncode:
        sys.exit(child.stderr)
    return json.loads(child.stdout)


def report_growth():
    rows = []
    for workgroups in (64, 256, 640):
        # Memory that the allocator keeps in reserve would hide the launch's.
        steps, seconds, memory = in_child(f"measure_growth({workgroups})", MALLOC_TOP_PAD_="0")
        each = (f"{seconds / workgroups * 1e6:.0f}", f"{memory / workgroups * 1024:.0f}")
        rows.append((workgroups, f"{steps:,.0f}", f"{seconds * 1e3:.0f}", f"{memory:.1f}", *each))
    header = ("Workgroups", "Instructions", "ms", "MiB", "µs each", "KiB each")
    tables.show(f"{ROUNDS} grid barriers, repaired: the mean of {len(SEEDS)} schedules", header, rows)


@triton.jit
def add(x, y, out, N: tl.constexpr):
    i = tl.program_id(0) * N + tl.arange(0, N)
    tl.store(out + i, tl.load(x + i) + tl.load(y + i))


@triton.jit
def softmax(x, y, out, N: tl.constexpr):
    i = tl.program_id(0) * N + tl.arange(0, N)
    row = tl.load(x + i)
    weights = tl.exp(row - tl.max(row))
    tl.store(out + i, weights / tl.sum(weights))


@triton.jit
def cumulative_sum(x, y, out, N: tl.constexpr):
    i = tl.program_id(0) * N + tl.arange(0, N)
    tl.store(out + i, tl.cumsum(tl.load(x + i)))


@triton.jit
def matmul(x, y, out, N: tl.constexpr):
    rows = tl.program_id(0) // (N // 64) * 64 + tl.arange(0, 64)
    columns = tl.program_id(0) % (N // 64) * 64 + tl.arange(0, 64)
    total = tl.zeros((64, 64), tl.float32)
    for start in range(0, N, 32):
        k = start + tl.arange(0, 32)
        left = tl.load(x + rows[:, None] * N + k[None, :])
        total = tl.dot(left, tl.load(y + k[:, None] * N + columns[None, :]), total)
    tl.store(out + rows[:, None] * N + columns[None, :], total)


ORDINARY = {
    "add, 512 x 512 f32": (add, 512, "float32"),
    "softmax, 512 x 512 f32": (softmax, 512, "float32"),
    "cumsum, 512 x 512 f32": (cumulative_sum, 512, "float32"),
    "matmul, 512 x 512 x 512 f16": (matmul, 64, "float16"),
}


def time_ordinary():
    """The least of five launches of each kernel, on the interpreter if that is switched on."""
    import torch

    def best(kernel, programs, dtype):
        x, y = torch.randn(2, 512, 512).to(getattr(torch, dtype))
        out, times = torch.zeros(512, 512), []
        for _ in range(5):
            start = time.process_time()
            kernel[(programs,)](x, y, out, 512)
            times.append(time.process_time() - start)
        return min(times)

    if os.environ.get("TRITON_INTERPRET") == "1":
        return [best(*entry) for entry in ORDINARY.values()]
    with sim.device(progress=False):
        return [best(*entry) for entry in ORDINARY.values()]


def report_interpreter():
    ours, theirs = (in_child("time_ordinary()", TRITON_INTERPRET=on, OMP_NUM_THREADS="1") for on in "01")
    rows = [
        (name, f"{executor * 1e3:.1f}", f"{interpreter * 1e3:.0f}", f"{interpreter / executor:.0f}")
        for name, executor, interpreter in zip(ORDINARY, ours, theirs, strict=True)
    ]
    header = ("Kernel", "Executor, ms", "Interpreter, ms", "Ratio")
    tables.show("Ordinary kernels on gfx90a, beside TRITON_INTERPRET=1", header, rows)


def ordinary_launch(name, scale=1):
    """`scale` times as many programs work on as much more data. The matmul's left operand grows."""
    kernel, programs, dtype = ORDINARY[name]
    x, y = np.random.default_rng(0).standard_normal((2, 512 * scale, 512)).astype(dtype)
    out = np.zeros((512 * scale, 512), np.float32)
    touched = x.nbytes + out.nbytes + {add: y.nbytes, matmul: y[:512].nbytes}.get(kernel, 0)
    return kernel, (programs * scale,), {"x": x, "y": y, "out": out, "N": 512}, {}, touched


def report_launch(name):
    report = REPORTS[name]
    arguments = report.args()
    touched = sum(getattr(value, "nbytes", 0) for value in arguments.values())
    return report.KERNEL, report.GRID, arguments, {"num_warps": report.NUM_WARPS}, touched


def barrier_launch(workgroups):
    arrays = (np.zeros(ROUNDS, np.int32), np.zeros(workgroups, np.float32), np.zeros(workgroups, np.int32))
    arguments = dict(zip(acquire_poll.KERNEL.arg_names, (*arrays, workgroups, ROUNDS), strict=True))
    return acquire_poll.KERNEL, (workgroups,), arguments, {}, sum(array.nbytes for array in arrays)


@triton.jit
def update_under_lock(lock, total, N: tl.constexpr):
    while tl.atomic_cas(lock, 0, 1) != 0:
        pass
    i = tl.arange(0, N)
    tl.store(total + i, tl.load(total + i) + 1)
    tl.atomic_xchg(lock, 0)


def lock_launch(workgroups):
    arguments = {"lock": np.zeros(1, np.int32), "total": np.zeros(1024, np.int32), "N": 1024}
    return update_under_lock, (workgroups,), arguments, {}, 4100


@triton.jit
def scatter_bytes(index, out, N: tl.constexpr):
    i = tl.program_id(0) * N + tl.arange(0, N)
    tl.store(out + tl.load(index + i), i.to(tl.int8))


def scatter_launch():
    """The worst case for memory: no two neighbouring bytes have one history."""
    index = np.random.default_rng(0).permutation(1 << 20).astype(np.int32)
    arguments = {"index": index, "out": np.zeros(1 << 20, np.int8), "N": 1024}
    return scatter_bytes, (1024,), arguments, {}, 5 << 20


def cost_of_detection(make, *parameters):
    """CPU seconds without and with it, alternating, the bytes that it used, and the bytes touched."""
    original, used = _executor.Program.launch, []

    def launch(*arguments, **options):
        result = original(*arguments, **options)
        used.append(result.race_bytes)
        return result

    def seconds(seed, races):
        kernel, grid, arguments, options, _ = make(*parameters)
        with sim.device("gfx90a", seed, races=races, progress=False) as device:
            kernel[grid](**arguments, **options)
        return device.last.seconds

    with mock.patch.object(_executor.Program, "launch", launch):
        times = [[seconds(seed, races) for races in (False, True)] for seed in (0, 1)]
    return *np.mean(times, axis=0), max(used), make(*parameters)[-1]


def report_races():
    launches = {name: (ordinary_launch, name) for name in ORDINARY}
    launches |= {f"{name}, 10 times the rows": (ordinary_launch, name, 10) for name in ORDINARY}
    launches["scatter of 1 Mi single bytes"] = (scatter_launch,)
    launches |= {name: (report_launch, name) for name in REPORTS}
    launches |= {f"{ROUNDS} grid barriers, {n} workgroups": (barrier_launch, n) for n in (64, 256, 640)}
    launches |= {f"a lock, {n} workgroups": (lock_launch, n) for n in (64, 256, 640)}
    rows = []
    for name, launch in launches.items():
        plain, checked, used, touched = cost_of_detection(*launch)
        times = (f"{plain * 1e3:.2f}", f"{checked * 1e3:.2f}", f"{checked / plain:.1f}")
        rows.append((name, *times, f"{touched / 1024:,.1f}", f"{used / 1024:,.0f}", f"{used / touched:,.1f}"))
    header = ("Kernel", "Plain, ms", "Detecting, ms", "Ratio", "Touched, KiB", "Used, KiB", "For each byte")
    tables.show("Race detection on gfx90a", header, rows)


def main():
    parts = {
        "rate": report_rate,
        "growth": report_growth,
        "interpreter": report_interpreter,
        "races": report_races,
    }
    parser = argparse.ArgumentParser(prog="python -m bench.executor", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)} (default: all)")
    names = parser.parse_args().parts
    for name in set(names) - set(parts):
        parser.error(f"there is no part {name!r}")
    for name in names or parts:
        parts[name]()


if __name__ == "__main__":
    main()

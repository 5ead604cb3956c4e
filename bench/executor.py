"""Measures the executor: its rate, its growth with the grid, and its time beside Triton's interpreter.

Run it as `python -m bench.executor [rate] [growth] [interpreter]`. All times are CPU time.
"""

import argparse
import contextlib
import json
import os
import statistics
import sys
import time

import numpy as np
import support
import triton
import triton.language as tl
from triton_hcu_fix import sim
from triton_hcu_fix._commands.repro.reports import acquire_poll, scalar_atomic_poll, volatile_spin

from . import tables

SEEDS = range(8)
ROUNDS = 32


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
    for report in (scalar_atomic_poll, volatile_spin, acquire_poll):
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
        arrays = (np.zeros(ROUNDS, np.int32), np.zeros(count, np.float32), np.zeros(count, np.int32))
        arguments = dict(zip(acquire_poll.KERNEL.arg_names, (*arrays, workgroups, ROUNDS), strict=True))
        return run(acquire_poll.KERNEL, (count,), arguments, seed=seed)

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


def main():
    parts = {"rate": report_rate, "growth": report_growth, "interpreter": report_interpreter}
    parser = argparse.ArgumentParser(prog="python -m bench.executor", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)} (default: all)")
    names = parser.parse_args().parts
    for name in set(names) - set(parts):
        parser.error(f"there is no part {name!r}")
    for name in names or parts:
        parts[name]()


if __name__ == "__main__":
    main()

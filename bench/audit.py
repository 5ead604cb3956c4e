"""How fast `check` is beside compiling the same kernels, and how it scales: `python -m bench.audit`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import published
import support

from . import tables

SIZES = (1_000, 10_000)
#: Compiling and auditing take turns this often, because the speed of a shared machine drifts.
REPEATS = 3
# A child's ru_maxrss starts from its parent's, which has Triton loaded. VmHWM is its own.
_CHECK = """
import sys, time
from triton_hcu_fix._commands import main
status = main(["check", "--format", "json", sys.argv[1]])
peak = next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(status, time.process_time(), peak, file=sys.stderr)
"""


def _compile(kernels, cache):
    """The CPU seconds of a cold stock compile, on average, and each kernel's cache entry."""
    with support.stock(), support.environment(TRITON_CACHE_DIR=str(cache)), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        start = time.process_time()
        compiled = [kernel.compile() for kernel in kernels]
        seconds = (time.process_time() - start) / len(kernels)
    return seconds, [Path(next(iter(each.metadata_group.values()))).parent for each in compiled]


def _fill(cache, entries, size):
    for index in range(size):
        copy = cache / str(index)
        copy.mkdir(parents=True)
        for file in entries[index % len(entries)].iterdir():
            os.link(file, copy / file.name)


def _check(cache):
    """CPU seconds of the whole process, start-up included, and its peak memory in MiB."""
    command = [sys.executable, "-c", _CHECK, cache]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True)
    status, seconds, peak = done.stderr.split()
    assert status in "01", done.stderr
    return float(seconds), int(peak) / 1024


def _measure(kernels, scratch):
    """For each size, the medians of: seconds to compile one kernel, to audit one, their ratio, and memory."""
    _, entries = _compile(kernels, scratch / "warm-up")
    for size in SIZES:
        _fill(scratch / str(size), entries, size)
    rounds = {size: [] for size in SIZES}
    for repeat in range(REPEATS):
        compiling, _ = _compile(kernels, scratch / f"cold-{repeat}")
        for size in SIZES:
            seconds, peak = _check(scratch / str(size))
            rounds[size].append((compiling, seconds / size, compiling * size / seconds, peak))
    return {size: [*map(statistics.median, zip(*each, strict=True))] for size, each in rounds.items()}


def report():
    rows = []
    for name, corpus in (("ordinary", published.ORDINARY), ("synchronising", published.SYNCHRONISING)):
        with tempfile.TemporaryDirectory() as scratch:
            figures = _measure(list(corpus.values()), Path(scratch))
        for size, (compiling, auditing, ratio, peak) in figures.items():
            times = f"{compiling * 1e3:.0f} ms", f"{auditing * 1e3:.2f} ms", f"{ratio:.0f}x"
            rows.append([f"{len(corpus)} {name}", f"{size:,}", *times, f"{peak:.0f} MiB"])
    header = ["Published kernels", "Copied to", "Compile, each", "Audit, each", "Ratio", "Peak memory"]
    tables.show("CPU time of `check` on a cache, beside a cold stock compile for gfx90a", header, rows)


if __name__ == "__main__":
    report()

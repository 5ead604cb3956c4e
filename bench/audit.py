"""How fast `check` is beside compiling the same kernels, and how it scales: `python -m bench.audit`."""

import os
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
#: Each figure is the median of this many runs.
REPEATS = 3
# A child's ru_maxrss starts from its parent's, which has Triton loaded. VmHWM is its own.
_CHECK = """
import sys, time
from triton_hcu_fix._cli import main
status = main(["check", "--format", "json", sys.argv[1]])
peak = next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(status, time.process_time(), peak, file=sys.stderr)
"""


def _compile(kernels, cache):
    """The CPU seconds of a cold stock compile, on average, and each kernel's cache entry."""
    with support.stock(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with support.environment(TRITON_CACHE_DIR=str(cache / "warm-up")):
            for kernel in kernels:
                kernel.source()
            kernels[0].compile()
        with support.environment(TRITON_CACHE_DIR=str(cache / "cold")):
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


def report():
    rows = []
    for name, corpus in (("ordinary", published.ORDINARY), ("synchronising", published.SYNCHRONISING)):
        with tempfile.TemporaryDirectory() as scratch:
            compiling, entries = _compile(list(corpus.values()), Path(scratch))
            for size in SIZES:
                cache = Path(scratch, str(size))
                _fill(cache, entries, size)
                seconds, peak = sorted(_check(cache) for _ in range(REPEATS))[REPEATS // 2]
                each = seconds / size
                times = f"{compiling * 1e3:.0f} ms", f"{each * 1e3:.2f} ms", f"{compiling / each:.0f}x"
                rows.append([f"{len(entries)} {name}", f"{size:,}", *times, f"{peak:.0f} MiB"])
    header = ["Published kernels", "Copied to", "Compile, each", "Audit, each", "Ratio", "Peak memory"]
    tables.show("CPU time of `check` on a cache, beside a cold stock compile for gfx90a", header, rows)


if __name__ == "__main__":
    report()

"""How fast `check` is beside compiling the same kernels, and how it scales: `python -m bench.audit`."""

import os
import statistics
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import published
import support
from triton_hcu_fix._audit import Input, audit_file

from . import tables

SIZES = (500, 5_000)
#: Compiling and auditing take turns this often, because the speed of a shared machine drifts.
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
    done = support.python("-c", _CHECK, cache)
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


def _in_a_row(count):
    """Each wait is on lines of its own, and stock gives it two entries and drops its volatile."""
    lines = ["import triton", "import triton.language as tl", "@triton.jit", "def kernel(flags, out, n):"]
    for index in range(count):
        lines += [
            f"    seen = tl.atomic_add(flags + {index}, 0)",
            f"    while seen < tl.load(out + {index}, volatile=True):",
            f"        seen = tl.atomic_add(flags + {index}, 0)",
        ]
    return "\n".join(lines)


def _nested(count):
    """Through calls, because Triton's frontend takes twice as long with each loop that it nests."""
    text = "import triton\nimport triton.language as tl\n"
    for level in range(count):
        inner = f"level_{level + 1}(flags, out, n)" if level + 1 < count else "pass"
        text += (
            f"@triton.jit\ndef {f'level_{level}' if level else 'kernel'}(flags, out, n):\n"
            f"    while tl.atomic_add(flags + {level}, 0, sem='acquire') < n:\n"
            f"        {inner}\n"
            f"        tl.store(out + tl.arange(0, 256), {level})\n"
        )
    return text


def _seconds(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def _build_and_audit(kernel):
    """The CPU seconds of a cold compile, the least of an audit, and the lines of LLVM IR."""
    arguments = {"flags": np.zeros(1, np.int32), "out": np.zeros(1, np.int32), "n": 7}
    compiling, compiled = _seconds(lambda: support.compile_kernel(kernel, arguments))
    path = next(each for each in compiled.metadata_group.values() if each.endswith(".llir"))
    auditing = min(_seconds(lambda: audit_file(Input(path, path)))[0] for _ in range(REPEATS))
    return compiling, auditing, compiled.asm["llir"].count("\n")


def report_scaling():
    rows = []
    # The first only warms up.
    for count, shape in ((1, _nested), (10, _in_a_row), (100, _in_a_row), (6, _nested), (18, _nested)):
        with tempfile.TemporaryDirectory() as scratch, support.environment(TRITON_CACHE_DIR=scratch):
            Path(scratch, "waits.py").write_text(shape(count))
            kernel = support.load_file(Path(scratch, "waits.py")).kernel
            with support.stock():
                stock = _build_and_audit(kernel)
            repaired = _build_and_audit(kernel)
        per_line = [f"{auditing / lines * 1e6:.0f} us" for _, auditing, lines in (stock, repaired)]
        rows.append(
            [
                f"{count} {'nested' if shape is _nested else 'in a row'}",
                *per_line,
                f"{repaired[0] / stock[0]:.2f}x",
            ]
        )
    header = ["Waits", "Audit of stock, a line", "Audit of repaired, a line", "Compile, repaired to stock"]
    tables.show("CPU time of `check` for each line of LLVM IR, as a kernel grows", header, rows[1:])


if __name__ == "__main__":
    report()
    report_scaling()

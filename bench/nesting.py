"""Cold compile time of waits nested deeper and deeper, stock beside repaired."""

import functools
import tempfile
import time
from pathlib import Path

import numpy as np
import support

from . import pairs, tables
from .builds import REPAIRED

DEPTHS = (6, 18)
REPEATS = 8
#: What each level does once those inside it are over.
WORK = {"only waits": "pass", "a tile at each level": "tl.store(out + tl.arange(0, 256), {level})"}


def source(depth, work):
    """A function for each level, which is inlined. The frontend doubles its time with each loop in one."""
    lines = ["import triton", "import triton.language as tl"]
    for level in reversed(range(depth)):
        lines += [
            "@triton.jit",
            f"def level_{level}(flags, out, n):",
            f"    while tl.atomic_add(flags + {level}, 0, sem='acquire') < n:",
            f"        level_{level + 1}(flags, out, n)" if level + 1 < depth else "",
            f"        {work.format(level=level)}",
        ]
    return "\n".join(lines)


def _cold_seconds(kernel, mode):
    arguments = {"flags": np.zeros(1, np.int32), "out": np.zeros(1, np.int32), "n": 3}
    with (
        tempfile.TemporaryDirectory() as cache,
        support.environment(TRITON_CACHE_DIR=cache, TRITON_HCU_FIX=mode),
    ):
        start = time.process_time()
        support.compile_kernel(kernel, arguments)
        return [time.process_time() - start]


def measure():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, work in WORK.items():
            for depth in DEPTHS:
                path = Path(folder, f"nested_{len(rows)}.py")
                path.write_text(source(depth, work))
                timed = functools.partial(_cold_seconds, support.load_file(path).level_0)
                ((stock, added),) = pairs.compare(timed, "0", "strict", REPEATS)
                rows.append([name, depth, f"{stock * 1000:.0f} ms", f"{1 + added / stock:.2f}"])
    return rows


def report():
    title = f"Cold compile of nested waits for gfx90a (CPU time, median of {REPEATS} pairs)"
    tables.show(title, ["Kernel", "Depth", "Stock", "Ratio"], REPAIRED.run(measure))

"""Cold compile time, LDS, spills and occupancy of the published kernels, stock beside repaired."""

import os
import tempfile
import time

import published
import support
from published.machine_code import resources

from . import tables
from .builds import REPAIRED, STOCK

REPEATS = 5
_CORPORA = {"ordinary": published.ORDINARY, "synchronising": published.SYNCHRONISING}


def _cold_seconds(kernel, mode):
    with (
        tempfile.TemporaryDirectory() as cache,
        support.environment(TRITON_CACHE_DIR=cache, TRITON_HCU_FIX=mode),
    ):
        start = sum(os.times()[2:4]) + time.process_time()
        kernel.compile()
        return sum(os.times()[2:4]) + time.process_time() - start


def cold_times():
    """Each kernel's least CPU time, as [stock, repaired]. The two take turns, so load hits both alike."""
    times = {}
    for name, kernel in (published.ORDINARY | published.SYNCHRONISING).items():
        pairs = [[_cold_seconds(kernel, mode) for mode in ("0", "strict")] for _ in range(REPEATS)]
        times[name] = [min(side) for side in zip(*pairs, strict=True)]
    return times


def report_times():
    times = REPAIRED.run(cold_times)
    rows = []
    for kind, corpus in _CORPORA.items():
        stock, repaired = (sum(times[name][side] for name in corpus) for side in (0, 1))
        worst, name = max((times[name][1] / times[name][0], name) for name in corpus)
        ratios = [f"{repaired / stock:.3f}", f"{worst:.2f} ({name})"]
        rows.append([f"{len(corpus)} {kind}", f"{stock:.2f} s", f"{repaired:.2f} s", *ratios])
    header = ["Kernels", "Stock", "Repaired", "Ratio", "Worst kernel"]
    tables.show(f"Cold compile for gfx90a (CPU time, least of {REPEATS})", header, rows)


def all_resources():
    return {name: resources(kernel.compile()) for name, kernel in published.SYNCHRONISING.items()}


def report_resources():
    stock, repaired = STOCK.run(all_resources), REPAIRED.run(all_resources)
    tables.show(
        "Published synchronising kernels on gfx90a, stock → repaired",
        ["Kernel", "LDS bytes", "Spilled registers", "Waves a SIMD"],
        [[name, *map("{} → {}".format, stock[name], repaired[name])] for name in stock],
    )

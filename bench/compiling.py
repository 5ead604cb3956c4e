"""Cold compile time, LDS, spills and occupancy of the published kernels, stock beside repaired."""

import contextlib
import functools
import tempfile
import time

import published
import support
from published.machine_code import resources

from . import pairs, tables
from .builds import REPAIRED, STOCK, TIMED_TRITONS, Build, without_linker

REPEATS = 5
_CORPORA = {"ordinary": published.ORDINARY, "synchronising": published.SYNCHRONISING}


def _cold_seconds(kernel, mode):
    with (
        tempfile.TemporaryDirectory() as cache,
        support.environment(TRITON_CACHE_DIR=cache, TRITON_HCU_FIX=mode),
    ):
        start = time.process_time()
        kernel.compile()
        return [time.process_time() - start]


def cold_times(repeats):
    """Each kernel's CPU time on stock, and what the repair and its self-check add."""
    from triton.compiler.errors import CompilationError

    times = {}
    for name, kernel in (published.ORDINARY | published.SYNCHRONISING).items():
        with contextlib.suppress(CompilationError):  # An older frontend does not take them all.
            times[name] = pairs.compare(functools.partial(_cold_seconds, kernel), "0", "strict", repeats)[0]
    return times


def report_times(versions=TIMED_TRITONS, repeats=REPEATS):
    for version in versions:
        build = Build(f"Repaired {version}", repaired=True, triton=version)
        _show_times(version, repeats, build.run(cold_times, repeats, env=without_linker(), timeout=3600))


def _show_times(version, repeats, times):
    rows = []
    for kind, names in _CORPORA.items():
        corpus = [name for name in names if name in times]
        stock, added = (sum(times[name][index] for name in corpus) for index in (0, 1))
        worst, name = max((1 + times[name][1] / times[name][0], name) for name in corpus)
        ratios = [f"{1 + added / stock:.3f}", f"{worst:.2f} ({name})"]
        rows.append([f"{len(corpus)} {kind}", f"{stock:.2f} s", f"{stock + added:.2f} s", *ratios])
    header = ["Kernels", "Stock", "Repaired", "Ratio", "Worst kernel"]
    tables.show(f"Cold compile on Triton {version} (CPU time, median of {repeats} pairs)", header, rows)


def all_resources():
    return {name: resources(kernel.compile()) for name, kernel in published.SYNCHRONISING.items()}


def report_resources():
    stock, repaired = STOCK.run(all_resources), REPAIRED.run(all_resources)
    tables.show(
        "Published synchronising kernels on gfx90a, stock → repaired",
        ["Kernel", "LDS bytes", "Spilled registers", "Waves a SIMD"],
        [[name, *map("{} → {}".format, stock[name], repaired[name])] for name in stock],
    )

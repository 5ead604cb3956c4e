"""Cold compile time, LDS, spills and occupancy of the published kernels, stock beside repaired."""

import contextlib
import functools
import statistics
import tempfile
import time

import published
import support
from published.machine_code import resources

from . import pairs, tables
from .builds import REPAIRED, STOCK, TIMED_TRITONS, Build, without_linker

REPEATS = 5
_CORPORA = {"ordinary": published.ORDINARY, "synchronising": published.SYNCHRONISING}
#: Small kernels, which add little noise to the one-off costs that they bring on.
_FIRST = {"ordinary": "embedding", "synchronising": "nll_loss"}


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


def one_off_seconds(kind):
    """What a process's first repaired compile takes over its next: loading passes, and probing the host."""
    kernel = _CORPORA[kind][_FIRST[kind]]
    _, first, *later = (_cold_seconds(kernel, mode)[0] for mode in ("0", "strict", "strict", "strict"))
    return first - statistics.mean(later)


def report_times(versions=TIMED_TRITONS, repeats=REPEATS):
    for version in versions:
        build = Build(f"Repaired {version}", repaired=True, triton=version)
        run = functools.partial(build.run, env=without_linker(), timeout=3600)
        once = {
            kind: statistics.median(run(one_off_seconds, kind) for _ in range(repeats)) for kind in _CORPORA
        }
        _show_times(version, repeats, run(cold_times, repeats), once)


def _show_times(version, repeats, times, once):
    """A corpus compiles in one process, which pays the one-off costs once."""
    rows = []
    for kind, names in _CORPORA.items():
        corpus = [name for name in names if name in times]
        stock, added = (sum(times[name][index] for name in corpus) for index in (0, 1))
        added += once[kind]
        worst, name = max((1 + times[name][1] / times[name][0], name) for name in corpus)
        ratios = [f"{1 + added / stock:.3f}", f"{worst:.2f} ({name})"]
        seconds = [f"{each:.2f} s" for each in (stock, stock + added, once[kind])]
        rows.append([f"{len(corpus)} {kind}", *seconds, *ratios])
    header = ["Kernels", "Stock", "Repaired", "Of which one-off", "Ratio", "Worst later kernel"]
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

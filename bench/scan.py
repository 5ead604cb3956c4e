"""The speed of `scan`, and its list beside what the compiler does: `python -m bench.scan [PATH]`."""

import argparse
import contextlib
import functools
import inspect
import io
import json
import resource
import tempfile
import warnings
from pathlib import Path

import published
import scan_loops
import support
from triton_hcu_fix._audit import Input, audit_file
from triton_hcu_fix._cli import main

from . import tables

_PARSE = """
import ast, gc, pathlib, sys
gc.disable()
for path in pathlib.Path(sys.argv[1]).rglob("*.py"):
    ast.parse(path.read_bytes())
"""
#: The tests' own wrappers, which find Inductor's functions at run time.
_NOT_IN_SOURCE = ("grid_barrier", "lookback", "lookback_64")


@functools.cache
def _listed(path):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        main(["scan", "--format", "json", path])
    return {each["kernel"] for each in json.loads(out.getvalue())}


def _judge(kernel, compile):
    """Whether `scan` lists it, `check` finds a fault in its stock build, and the plugin changes it."""
    try:
        with support.stock():
            path = next(each for each in compile().metadata_group.values() if each.endswith(".llir"))
        is_broken = bool(audit_file(Input(path, path)).findings)
    except RuntimeError:  # Stock cannot compile it.
        is_broken = True
    is_listed = kernel.fn.__name__ in _listed(inspect.getsourcefile(kernel.fn))
    return is_listed, is_broken, bool(compile().metadata.hcu_fix["repairs"])


def _corpora(scratch):
    cases = [name for name in support.CASES if not name.startswith("hostcrash_")]
    yield (
        "Cases",
        [(support.load_case(name).KERNEL, functools.partial(support.compile_case, name)) for name in cases],
    )
    kernels = {**published.ORDINARY, **published.SYNCHRONISING}
    yield (
        "FlagGems",
        [(each.function, each.compile) for name, each in kernels.items() if name not in _NOT_IN_SOURCE],
    )
    names = scan_loops.write(scratch / "loops.py")
    loops = map(vars(support.load_file(scratch / "loops.py")).get, names)
    yield (
        "Generated loops",
        [(each, functools.partial(support.compile_kernel, each, scan_loops.ARGUMENTS)) for each in loops],
    )


def report_precision():
    rows = []
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name, kernels in _corpora(Path(scratch)):
            verdicts = [_judge(*each) for each in kernels]
            listed = [(is_broken, is_changed) for is_listed, is_broken, is_changed in verdicts if is_listed]
            missed = sum(is_broken and not is_listed for is_listed, is_broken, _ in verdicts)
            rows.append([name, len(kernels), len(listed), *map(sum, zip(*listed, strict=True)), missed])
    header = ["Corpus", "Kernels", "Listed", "`check` agrees", "The plugin changes", "Missed"]
    tables.show("What `scan` lists, beside stock builds for gfx90a", header, rows)


def _cpu_seconds(*arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = support.python(*arguments, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2]), done.stdout


def report_speed(paths):
    rows = []
    for path in paths:
        parsing, _ = _cpu_seconds("-c", _PARSE, path)
        scanning, out = _cpu_seconds("-m", "triton_hcu_fix", "scan", path)
        summary = out.splitlines()[-1].partition(":")[0]
        rows.append([path, summary, f"{scanning:.1f} s", f"{parsing:.1f} s", f"{scanning / parsing:.1f}x"])
    tables.show(
        "CPU time of `scan`, beside Python's parser alone", ["Path", "Result", "Scan", "Parse", "Ratio"], rows
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.scan", description=__doc__)
    parser.add_argument("paths", nargs="*", metavar="PATH", help="only time these libraries")
    paths = parser.parse_args().paths
    report_speed(paths or [support.dependency("flaggems")])
    if not paths:
        report_precision()

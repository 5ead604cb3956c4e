"""The command line of `scan`, and its way through the files."""

import argparse
import gc
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from .._audit import FORMATS, Finding, Tally, Wording
from .._scan.faults import RULES, faults
from .._scan.modules import MAX_BYTES, UnreadableSource
from .._scan.names import Function, Names
from .._scan.strings import generated_kernels
from .._scan.survey import Key, Survey
from .._scan.walker import walk
from .._support.errors import InputError
from .._support.progress import Bar

_WORDING = Wording("scan", "scanned", "defined in", "exposed")
_INCOMPLETE = "a call that cannot be followed, so a fault there may go unseen"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Findings are warnings. Exit status: 0, or 2 for bad input or if there is no kernel."
    parser.add_argument("--format", choices=FORMATS, default="text", help="default: text")
    parser.add_argument(
        "paths",
        nargs="+",
        metavar="PATH",
        help=f"folders, and files of Python of up to {MAX_BYTES >> 20} MiB",
    )


class _Kernel(NamedTuple):
    findings: list[Finding]
    gap: str | None = None
    #: Set unless its own file launches it. If another kernel calls it, its faults are listed as that one's.
    as_helper: Key | None = None


def _files_in(folder: str, tally: Tally) -> Iterator[str]:
    def complain(error: OSError) -> None:
        tally.unreadable(error.filename, str(error.strerror), is_named=error.filename == folder)

    for parent, folders, names in os.walk(folder, onerror=complain):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (os.path.join(parent, name) for name in sorted(names) if name.endswith(".py")):
            # Opening a pipe would wait for ever. A dangling link is worth a report.
            if os.path.isfile(path) or not os.path.exists(path):
                yield path


def _files(paths: list[str], tally: Tally) -> list[str]:
    for path in paths:
        if not os.path.exists(path):
            raise InputError(f"cannot scan {path}: no such file or directory")
    files = [file for path in paths for file in (_files_in(path, tally) if os.path.isdir(path) else [path])]
    return list({os.path.realpath(file): file for file in files}.values())


class _Scan:
    def __init__(self, files: list[str]) -> None:
        self._names = Names(files)
        self._survey = Survey(self._names)
        self._calls: dict[Key, set[Key]] = {}
        self._kernels: list[_Kernel] = []

    def add(self, file: str) -> Iterator[str]:
        """Yields what kept it, or a kernel of it, from being scanned."""
        try:
            module = self._names.module(file)
            functions = self._names.kernels(module)
        except UnreadableSource as error:
            yield str(error)
            return
        except RecursionError:
            yield "its aliases nest too deeply"
            return
        self._kernels += map(_Kernel, generated_kernels(module))
        for function in functions:
            try:
                self._kernels.append(self._kernel(function))
            except UnreadableSource as error:
                yield f"the kernel {function.node.name} is too large: {error}"
            except RecursionError:
                yield f"the kernel {function.node.name} nests too deeply"

    def _kernel(self, function: Function) -> _Kernel:
        glance = self._survey.glance(function)
        gap = _INCOMPLETE if glance.is_incomplete else None
        if not glance.may_be_exposed:
            return _Kernel([], gap)
        events, name, module = walk(self._names, function), function.node.name, function.module
        self._calls[function.key] = events.called
        findings = [fault.finding(name, module.path) for fault in faults(events)]
        is_launched = findings and re.search(rf"\b{name}(?:\[|\.run\(|\.warmup\()", module.text)
        return _Kernel(findings, gap, None if is_launched else function.key)

    def report(self, tally: Tally) -> None:
        calls = self._calls
        helpers = {
            callee for caller in calls for callee in calls[caller] if caller not in calls.get(callee, ())
        }
        for findings, gap, as_helper in self._kernels:
            tally.kernel([] if as_helper in helpers else findings, gap)


def main(args: argparse.Namespace) -> int:
    tally = Tally(args.format, RULES, _WORDING)
    files, named = _files(args.paths, tally), {os.path.realpath(path) for path in args.paths}
    scan, progress = _Scan(files), Bar("files", lambda: len(files))
    # A tree has no cycles, and looking for some as it grows takes longer than parsing does.
    gc.disable()
    try:
        for file in files:
            for cause in scan.add(file):
                progress.clear()
                tally.unreadable(file, cause, os.path.realpath(file) in named)
            progress.advance()
    finally:
        gc.enable()
        progress.clear()
    scan.report(tally)
    return tally.finish(f"no @triton.jit function in {', '.join(args.paths)}")

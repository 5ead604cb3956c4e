"""The command line of `scan`."""

import argparse

from .._audit import Tally, Wording
from .._scan import files
from .._scan.faults import RULES
from .._scan.modules import MAX_BYTES
from .._scan.scanner import Scanner
from .._support.progress import Bar
from . import options

_WORDING = Wording("scan", "scanned", "defined in", "exposed")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Findings are warnings. Exit status: 0, or 2 for bad input, for a file that cannot be scanned, "
        "or if there is no kernel."
    )
    options.add_for_findings(parser, RULES)
    parser.add_argument(
        "paths",
        nargs="+",
        metavar="PATH",
        help=f"folders, notebooks, and files of Python of up to {MAX_BYTES >> 20} MiB",
    )


def main(args: argparse.Namespace) -> int:
    tally = Tally(args.format, RULES, _WORDING, args.ignore)
    found = files.find(args.paths, args.exclude, tally.unreadable)
    progress = Bar("files", lambda: len(found))
    try:
        with Scanner(found) as scanner:
            for file in found:
                for cause in scanner.add(file):
                    progress.clear()
                    tally.unreadable(file, cause)
                progress.advance()
    finally:
        progress.clear()
    for findings, gap in scanner.kernels():
        tally.kernel(findings, gap)
    return tally.finish(f"no @triton.jit function in {', '.join(args.paths)}")

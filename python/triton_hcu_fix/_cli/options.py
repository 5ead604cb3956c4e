"""The options that `check` and `scan` share."""

import argparse
from collections.abc import Iterable

from .._audit import FORMATS
from .._support import folders


def add_for_findings(parser: argparse.ArgumentParser, rules: Iterable[str]) -> None:
    parser.add_argument("--format", choices=FORMATS, default="text", help="default: text")
    parser.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="RULE",
        help=f"leave out a rule; repeat it, or separate names by commas: {', '.join(rules)}",
    )
    parser.add_argument(
        "--exclude", action="append", default=[], type=folders.glob, metavar="GLOB", help=folders.EXCLUDE_HELP
    )

"""The command line of `check`."""

import argparse
import sys

from ..._audit import FORMATS, MAX_BYTES, RULES
from ..._support.errors import InputError


def _add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=FORMATS, default="text", help="default: text")
    parser.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="RULE",
        help=f"leave out a rule; repeat it, or separate names by commas: {', '.join(RULES)}",
    )
    parser.add_argument("--graph", action="store_true", help="draw each finding's control flow")
    parser.add_argument("--explain", action="store_true", help="say what the plugin changed, by source line")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s [--format text|json|sarif] [--ignore RULE] [--graph] [--explain] "
        "(PATH ... | -- COMMAND ...)"
    )
    parser.epilog = (
        "Exit status: 0 if there is no error, 1 for an error or a failed command, 2 for bad input."
    )
    _add_options(parser)
    # Only a remainder keeps the `--` that tells a command from paths.
    parser.add_argument(
        "rest",
        nargs=argparse.REMAINDER,
        metavar="PATH ... | -- COMMAND ...",
        help=f"caches, dump directories, .llir and .amdgcn files of up to {MAX_BYTES >> 20} MiB, or - for "
        "standard input; or a command, to audit whatever it compiles",
    )
    parser.set_defaults(parser=parser)


def paths_and_command(args: argparse.Namespace) -> tuple[list[str], list[str] | None]:
    """Options may stand among the paths."""
    split = args.rest.index("--") if "--" in args.rest else len(args.rest)
    command = args.rest[split + 1 :] if split < len(args.rest) else None
    paths, words = [], args.rest[:split]
    while words:
        paths.append(words[0])
        words = args.parser.parse_args(words[1:], args).rest
    if command is not None and (paths or not command):
        raise InputError("give either paths, or -- and then a command")
    if command is None and not paths and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("give a path to audit, - for standard input, or -- and then a command")
    return paths or ["-"], command


def ignored_rules(arguments: list[str]) -> set[str]:
    names = {name.strip() for argument in arguments for name in argument.split(",")} - {""}
    for name in sorted(names - RULES.keys()):
        raise InputError(f"no rule is called {name!r}; the rules are {', '.join(RULES)}")
    return names

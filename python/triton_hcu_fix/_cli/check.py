"""The command line of `check`."""

import argparse
import os
import sys

from .._audit import MAX_BYTES, RULES, Tally, Wording, audit_all, inputs, record_command
from .._support import settings
from .._support.errors import InputError
from . import options

_WORDING = Wording("audit", "audited", "compiled to")


def _add_options(parser: argparse.ArgumentParser) -> None:
    options.add_for_findings(parser, RULES)
    parser.add_argument("--graph", action="store_true", help="draw each finding's control flow")
    parser.add_argument("--explain", action="store_true", help="say what the plugin changed, by source line")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s [--format text|json|sarif] [--ignore RULE] [--exclude GLOB] [--graph] [--explain] "
        "(PATH ... | -- COMMAND ...)"
    )
    parser.epilog = (
        "Exit status: 0 if there is no error, 1 for an error or a failed command, 2 for bad input or "
        "if something could not be judged."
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


def _paths_and_command(args: argparse.Namespace) -> tuple[list[str], list[str] | None]:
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


def _check_command(command: list[str], args: argparse.Namespace, tally: Tally) -> int:
    with record_command(command, args.exclude, keep_stdout_clean=args.format != "text") as (kernels, failure):
        audit_all(kernels, tally, args.explain)
    if_empty = f"{failure} and compiled no kernel" if failure else "the command compiled no kernel"
    return tally.finish(if_empty, failure)


def _check_paths(paths: list[str], args: argparse.Namespace, tally: Tally) -> int:
    for path in paths:
        if path != "-" and not os.path.exists(path):
            raise InputError(f"cannot audit {path}: no such file or directory")
    paths = list({os.path.abspath(path): path for path in paths}.values())
    audit_all(lambda: inputs(paths, args.exclude), tally, args.explain)
    return tally.finish(f"no .llir or .amdgcn file in {', '.join(paths)}")


def main(args: argparse.Namespace) -> int:
    settings.validated()
    paths, command = _paths_and_command(args)
    tally = Tally(args.format, RULES, _WORDING, args.ignore, args.graph)
    return _check_command(command, args, tally) if command else _check_paths(paths, args, tally)

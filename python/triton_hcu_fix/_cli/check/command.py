"""`triton-hcu-fix check`: audits compiled kernels."""

import argparse
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from ..._audit import RULES, Input, Tally, Twins, Wording, walk
from ..._support import settings
from ..._support.errors import InputError
from ..._support.progress import Bar
from . import recording
from .batches import outcomes
from .options import configure, ignored_rules, paths_and_command

__all__ = ["configure", "main"]

_STDIN = "<stdin>"
_WORDING = Wording("audit", "audited", "compiled to")


def _inputs(paths: list[str]) -> Iterator[Input]:
    for path in paths:
        if path == "-":
            yield Input(None, _STDIN, is_named=True)
        elif os.path.isdir(path):
            yield from walk(path)
        else:
            yield Input(path, path, is_named=True)


def _audit(inputs: Callable[[], Iterator[Input]], tally: Tally, explain: bool) -> None:
    nvidia_as_ppu = ("nvidia", "ppu") in settings.current().profiles
    twins = Twins(inputs)
    progress = Bar("kernels", lambda: sum(1 for _ in inputs()))
    try:
        for outcome in outcomes(inputs(), nvidia_as_ppu):
            if outcome.findings or outcome.failure or outcome.metadata.damage or explain:
                progress.clear()
            if outcome.failure:
                tally.unreadable(outcome.input.artifact, outcome.failure, outcome.input.is_named)
            else:
                if outcome.metadata.damage:
                    tally.damaged(outcome.input.artifact, outcome.metadata.damage)
                if explain:
                    tally.explain(outcome.explanation())
                tally.kernel(twins.findings(outcome), outcome.gap)
            progress.advance()
    finally:
        progress.clear()


def _check_command(command: list[str], args: argparse.Namespace, tally: Tally) -> int:
    with tempfile.TemporaryDirectory(prefix="triton-hcu-fix-", ignore_cleanup_errors=True) as scratch:
        failure = recording.run(command, Path(scratch), keep_stdout_clean=args.format != "text")
        _audit(lambda: recording.recorded(Path(scratch)), tally, args.explain)
    if_empty = f"{failure} and compiled no kernel" if failure else "the command compiled no kernel"
    return tally.finish(if_empty, failure)


def _check_paths(paths: list[str], args: argparse.Namespace, tally: Tally) -> int:
    for path in paths:
        if path != "-" and not os.path.exists(path):
            raise InputError(f"cannot audit {path}: no such file or directory")
    paths = list({os.path.abspath(path): path for path in paths}.values())
    _audit(lambda: _inputs(paths), tally, args.explain)
    return tally.finish(f"no .llir or .amdgcn file in {', '.join(paths)}")


def main(args: argparse.Namespace) -> int:
    settings.validated()
    paths, command = paths_and_command(args)
    tally = Tally(args.format, RULES, _WORDING, ignored_rules(args.ignore), args.graph)
    return _check_command(command, args, tally) if command else _check_paths(paths, args, tally)
